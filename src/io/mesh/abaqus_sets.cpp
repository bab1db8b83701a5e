#include "io/mesh/abaqus_sets.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

namespace pl {

Numbering& LabelTable::numbers(const std::string& instance) {
    return numbers_.try_emplace(lower_case(instance), kind_).first->second;
}

LabelTable::Set& LabelTable::set(const std::string& instance, const std::string& name) {
    const std::string full = qualified(instance, name);
    return sets_.try_emplace(lower_case(full), Set{full}).first->second;
}

LabelTable::Set* LabelTable::find_set(const std::string& instance, std::string_view name) {
    const auto found = sets_.find(lower_case(qualified(instance, unquoted(name))));
    return found == sets_.end() ? nullptr : &found->second;
}

std::vector<Index> LabelTable::members(const std::string& instance, std::string_view field) {
    if (const std::optional<std::int64_t> number = to_integer(field)) {
        return {numbers(instance).at(*number)};
    }
    if (const Set* found = find_set(instance, field)) {
        expansion_->count(found->members.size());
        return found->members;
    }
    return {of_instance(field)};
}

Index LabelTable::of_instance(std::string_view field) const {
    const std::size_t dot = field.rfind('.');
    const auto owner = numbers_.find(lower_case(unquoted(field.substr(0, dot))));
    if (dot == std::string_view::npos || owner == numbers_.end() || !to_integer(field.substr(dot + 1))) {
        throw InputError("", fmt::format("there is no {0} or {0} set {1}; define it above, or correct the name", kind_,
                                         quote(field)));
    }
    return owner->second.at(label_in(field.substr(dot + 1)));
}

/// A range may span gaps in the numbering.
std::vector<Index> LabelTable::range(const std::string& instance, std::span<const std::string_view> fields) {
    const std::int64_t first = label_in(fields[0]), last = label_in(fields.size() > 1 ? fields[1] : "");
    const std::int64_t step = fields.size() > 2 ? label_in(fields[2]) : 1;
    if (last < first || step == 0 || fields.size() > 3) {
        throw InputError("",
                         "a range is its first number, a last that is no less, and perhaps a step above 0; correct it");
    }
    expansion_->count((last - first) / step);
    const Numbering& numbering = numbers(instance);
    std::vector<Index> found;
    for (std::int64_t number = first; number <= last; number += step) {
        if (const std::optional<Index> index = numbering.find(number)) {
            found.push_back(*index);
        }
    }
    return found;
}

void LabelTable::read_set(const std::string& instance, const Card& card) {
    Set& target = set(instance, card.required(card.keyword));
    target.internal = card.has("internal");
    const std::string owner = card.has("instance") ? card.required("instance") : instance;
    if (!numbers_.contains(lower_case(owner))) {
        card.head.fail(fmt::format("there is no instance {}; correct the name", quote(owner)));
    }
    const auto add = [&](const std::vector<Index>& more) {
        target.members.insert(target.members.end(), more.begin(), more.end());
    };
    for (const DeckLine& line : card.data) {
        with_position(line, [&] {
            std::vector<std::string_view> fields = line.fields();
            if (card.has("generate")) {
                add(range(owner, fields));
                return;
            }
            std::erase(fields, "");
            for (const std::string_view field : fields) {
                add(members(owner, field));
            }
        });
    }
}

std::string qualified(const std::string& instance, const std::string& name) {
    return instance.empty() ? name : instance + "." + name;
}

} // namespace pl
