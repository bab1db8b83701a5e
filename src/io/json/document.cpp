#include "io/json/document.h"

#include "base/text.h"
#include "pliant/error.h"
#include "scene/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

using nlohmann::json;

/// A first pass over the text, for what the library's own parser would allow or would explain badly.
class Inspector final : public nlohmann::json_sax<json> {
public:
    explicit Inspector(std::string_view text) : text_(text) {}

    bool null() override { return item(); }
    bool boolean(bool /*value*/) override { return item(); }
    bool number_integer(number_integer_t /*value*/) override { return item(); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return item(); }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return item(); }
    bool string(string_t& /*value*/) override { return item(); }
    bool binary(binary_t& /*value*/) override { return item(); }
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(string_t& name) override {
        levels_.back().key = name;
        if (!levels_.back().keys.insert(name).second) {
            throw InputError(path(levels_.size()), "this key is repeated; keep one of them");
        }
        return true;
    }

    bool parse_error(std::size_t position, const std::string& token, const json::exception& error) override {
        const std::string_view before = text_.substr(0, position > 0 ? position - 1 : 0);
        const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
        throw InputError(fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, column),
                         explain(error.what(), token, before));
    }

private:
    struct Level {
        std::set<std::string> keys;
        std::string key;
        std::size_t items = 0;
    };

    static std::string explain(std::string_view message, const std::string& token, std::string_view before) {
        const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
        const std::size_t last = before.find_last_not_of(" \t\r\n");
        if (says("end of input;")) {
            return "the text ends early; check that every { and [ is closed";
        }
        if (says("UTF-8") || token.starts_with("\xFF") || token.starts_with("\xFE")) {
            return "the text is not UTF-8; save the file as UTF-8";
        }
        if (last != std::string_view::npos && before[last] == ',' &&
            (says("unexpected '}'") || says("unexpected ']'"))) {
            return "JSON allows no comma after the last item; remove it";
        }
        if (says("overflow")) {
            return "the number is too large";
        }
        const std::size_t start = message.find(" - ");
        const std::string_view detail = start == std::string_view::npos ? message : message.substr(start + 3);
        return fmt::format("not valid JSON: {}; {}", detail.substr(0, detail.find("; last read")),
                           says("unexpected")
                               ? "look for a missing or extra comma, colon or bracket just before this"
                               : "text goes in straight double quotes, paths use /, numbers look like 0.5 or "
                                 "1e-3, and comments start with //");
    }

    std::string path(std::size_t depth) const {
        std::string joined;
        for (std::size_t i = 0; i < depth; ++i) {
            joined = join_path(joined, levels_[i].keys.empty() ? std::to_string(levels_[i].items) : levels_[i].key);
        }
        return joined;
    }

    bool item() {
        if (!levels_.empty()) {
            ++levels_.back().items;
        }
        return true;
    }

    bool open() {
        if (levels_.size() == max_json_depth) {
            throw InputError(
                path(1),
                fmt::format("brackets are nested more than {} deep; a scene needs only a few levels", max_json_depth));
        }
        levels_.emplace_back();
        return true;
    }

    bool close() {
        levels_.pop_back();
        return item();
    }

    std::string_view text_;
    std::vector<Level> levels_;
};

/// What the children of an object or a list are called. Names come before indices.
std::vector<std::pair<std::string, json*>> children_of(json& parent) {
    std::vector<std::pair<std::string, json*>> children;
    for (json& item : parent) {
        if (parent.is_array() && item.contains("name") && item["name"].is_string()) {
            children.emplace_back(item["name"].get<std::string>(), &item);
        }
    }
    for (const auto& item : parent.items()) {
        children.emplace_back(item.key(), &item.value());
    }
    return children;
}

/// Takes the first step of `path`, and removes it. A name may hold dots itself, so the longest that fits is meant.
json& step_into(json& parent, std::string_view& path, const std::string& place) {
    const std::string first(path.substr(0, path.find('.')));
    if (parent.is_null()) {
        parent = json::object();
    }
    if (first.empty() || parent.is_primitive()) {
        throw InputError(place, first.empty()
                                    ? "a key in the path is empty"
                                    : fmt::format("nothing named {} can be inside a plain value", quote(first)));
    }
    json* child = nullptr;
    std::size_t taken = 0;
    std::vector<std::string> names;
    for (const auto& [name, value] : children_of(parent)) {
        if (name.size() > taken && path.starts_with(name) && (path.size() == name.size() || path[name.size()] == '.')) {
            child = value;
            taken = name.size();
        }
        names.push_back(name);
    }
    if (child == nullptr && parent.is_array()) {
        throw InputError(place, fmt::format("the list has no item {}; {}", quote(first), suggest(first, names)));
    }
    path.remove_prefix(std::min(path.size(), (child != nullptr ? taken : first.size()) + 1));
    if (child != nullptr) {
        return *child;
    }
    // One component of a vector that the scene leaves at its default.
    const bool component = path == "0" || path == "1" || path == "2";
    return parent[first] = !component ? json() : first == "scale" ? json{1, 1, 1} : json{0, 0, 0};
}

} // namespace

json parse_json(std::string_view text) {
    Inspector inspector(text);
    json::sax_parse(text, &inspector, json::input_format_t::json, true, true);
    return json::parse(text, nullptr, true, true);
}

void apply_override(json& root, const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    const std::string place = "--set " + assignment.substr(0, equals);
    const std::string_view path = std::string_view(assignment).substr(0, equals);
    if (equals == std::string::npos || path.empty() ||
        std::ranges::count(path, '.') >= std::ptrdiff_t{max_json_depth}) {
        throw InputError(place, "must be PATH=VALUE, such as materials.jelly.young=2e4");
    }
    const std::string text = assignment.substr(equals + 1);
    json value = text;
    try {
        static_cast<void>(value.dump()); // This throws unless the text is UTF-8.
        if (text.find_first_of("[{\"") == 0 || json::accept(text)) {
            value = parse_json(text);
        } else if (const std::optional<double> number = to_real(text); number && text.find('.') != std::string::npos) {
            value = *number; // People type .5 and 5., which JSON lacks.
        }
    } catch (const InputError& error) {
        throw InputError(place, error.problem());
    } catch (const json::type_error&) {
        throw InputError(place, "the value must be UTF-8 text");
    }
    value_at(root, path, place) = std::move(value);
}

json& value_at(json& root, std::string_view path, const std::string& place) {
    json* target = &root;
    while (!path.empty()) {
        target = &step_into(*target, path, place);
    }
    return *target;
}

} // namespace pl
