#include "io/json/value.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/validate.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace pl {
namespace {

std::string describe(const nlohmann::json& json) {
    if (json.is_string()) {
        return "the text " + quote(json.get_ref<const std::string&>());
    }
    return json.is_array() ? fmt::format("a list of {}", json.size()) : json.is_object() ? "an object" : json.dump();
}

} // namespace

bool Value::is_object() const {
    return json_->is_object();
}
bool Value::is_number() const {
    return json_->is_number();
}

bool Value::is_list() const {
    return json_->is_array();
}

bool Value::is_list_of_lists() const {
    return json_->is_array() && !json_->empty() && json_->front().is_array();
}

void Value::fail(const std::string& problem) const {
    throw InputError(path_, problem);
}

void Value::expect(bool holds, const char* what) const {
    if (!holds) {
        fail(fmt::format("{}must be {}; found {}", path_.empty() ? "the file " : "", what, describe(*json_)));
    }
}

double Value::number() const {
    expect(is_number(), "a number");
    return json_->get<double>();
}

int Value::integer() const {
    expect(is_number() && number() == floor(number()), "a whole number");
    expect(abs(number()) <= 1e9, "far smaller");
    return static_cast<int>(number());
}

std::uint64_t Value::natural() const {
    if (json_->is_number_unsigned()) {
        return json_->get<std::uint64_t>();
    }
    expect(is_number() && number() == floor(number()) && number() >= 0 && number() < 0x1p64,
           "a whole number from 0 to 2^64 - 1");
    return static_cast<std::uint64_t>(number());
}

bool Value::boolean() const {
    expect(json_->is_boolean(), "true or false");
    return json_->get<bool>();
}

std::string Value::text() const {
    expect(json_->is_string(), "text in quotes");
    return json_->get<std::string>();
}

Vec3 Value::vector() const {
    const std::vector<double> parts = numbers(3, "three numbers, [x, y, z]");
    return {parts[0], parts[1], parts[2]};
}

std::vector<double> Value::numbers(std::size_t count, const char* form) const {
    expect(json_->is_array() && json_->size() == count, form);
    std::vector<double> parts(count);
    std::ranges::transform(items(), parts.begin(), &Value::number);
    return parts;
}

std::string Value::choice(const std::vector<std::string>& choices, const char* kind) const {
    std::string typed = lower_case(text());
    std::ranges::replace_if(typed, [](char c) { return c == ' ' || c == '-'; }, '_');
    const auto found = std::ranges::find(choices, typed, lower_case);
    if (found == choices.end()) {
        fail(fmt::format("unknown {} {}; {}", kind, quote(text()), suggest(typed, choices)));
    }
    return *found;
}

std::vector<Value> Value::items() const {
    expect(json_->is_array(), "a list, [...]");
    std::vector<Value> values;
    for (const nlohmann::json& item : *json_) {
        const bool named = item.contains("name") && item["name"].is_string();
        values.emplace_back(item,
                            join_path(path_, named ? item["name"].get<std::string>() : std::to_string(values.size())));
    }
    return values;
}

std::vector<std::pair<std::string, Value>> Value::members() const {
    expect(is_object(), "an object, {...}");
    std::vector<std::pair<std::string, Value>> values;
    for (const auto& item : json_->items()) {
        values.emplace_back(item.key(), Value(item.value(), join_path(path_, item.key())));
    }
    return values;
}

std::vector<Value> Value::items(const std::string& key) const {
    const auto found = find(key);
    return found ? found->items() : std::vector<Value>{};
}

std::vector<std::pair<std::string, Value>> Value::members(const std::string& key) const {
    const auto found = find(key);
    return found ? found->members() : std::vector<std::pair<std::string, Value>>{};
}

void Value::allow(const std::vector<std::string>& keys) const {
    if (!is_object()) {
        expect(false,
               fmt::format("an object, with keys such as {{\"{}\": ...}}",
                           fmt::join(keys.size() > 3 ? std::span(keys).first(1) : std::span(keys), "\": ..., \""))
                   .c_str());
    }
    for (const auto& [key, value] : members()) {
        if (std::ranges::find(keys, key) == keys.end()) {
            value.fail(fmt::format("unknown key {}; {}", quote(key), suggest(key, keys)));
        }
    }
}

std::optional<Value> Value::find(const std::string& key) const {
    expect(is_object(), "an object, {...}");
    const auto found = json_->find(key);
    return found == json_->end() ? std::nullopt : std::optional(Value(*found, join_path(path_, key)));
}

Value Value::at(const std::string& key) const {
    if (auto found = find(key)) {
        return *found;
    }
    for (const auto& member : members()) {
        if (lower_case(member.first) == key) {
            member.second.fail(fmt::format("unknown key {}; did you mean {}?", quote(member.first), key));
        }
    }
    throw InputError(join_path(path_, key), "this key is missing; add it");
}

} // namespace pl
