#include "io/migrations.h"

#include <algorithm>

namespace pl {
namespace {

constexpr Migration migrations[] = {
    {2, Migration::entry, "", "run:first_version"},
};

/// Nothing unless `name` fits the pattern `from`. A change to an entry carries its members with it.
std::optional<std::string> renamed(std::string_view name, Migration::Kind kind, std::string_view from,
                                   std::string_view to) {
    std::string_view member;
    if (const std::size_t colon = name.rfind(':');
        kind == Migration::entry && colon != std::string_view::npos && from.find(':') == std::string_view::npos) {
        member = name.substr(colon);
        name = name.substr(0, colon);
    }
    const std::size_t star = from.find('*');
    const bool fits = star == std::string_view::npos
                          ? !from.empty() && name == from
                          : name.size() >= from.size() && name.starts_with(from.substr(0, star)) &&
                                name.ends_with(from.substr(star + 1));
    if (!fits) {
        return {};
    }
    std::string result(to);
    if (const std::size_t place = to.find('*'); place != std::string_view::npos) {
        result.replace(place, 1, name.substr(star, name.size() + 1 - from.size()));
    }
    return result.append(member);
}

} // namespace

std::span<const Migration> all_migrations() {
    return migrations;
}

Migrations::Migrations(int stored_version, std::span<const Migration> all) {
    std::ranges::copy_if(all, std::back_inserter(changes_),
                         [&](const Migration& change) { return change.version > stored_version; });
}

std::optional<std::string> Migrations::current_name(Migration::Kind kind, std::string stored_name) const {
    for (const Migration& change : changes_) {
        if (auto name = renamed(stored_name, kind, change.from, change.to); name && change.kind == kind) {
            if (change.to.empty()) {
                return {};
            }
            stored_name = std::move(*name);
        }
    }
    return stored_name;
}

bool Migrations::is_added(std::string name) const {
    for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
        if (auto earlier = renamed(name, Migration::entry, change->to, change->from);
            earlier && change->kind == Migration::entry) {
            if (change->from.empty()) {
                return true;
            }
            name = std::move(*earlier);
        }
    }
    return false;
}

} // namespace pl
