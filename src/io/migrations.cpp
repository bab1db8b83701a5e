#include "io/migrations.h"

#include <algorithm>
#include <ranges>

namespace pl {
namespace {

constexpr Migration migrations[] = {
    {2, Migration::entry, "", "run:first_version"},
    {2, Migration::entry, "", "run:contact_rows"},
    {2, Migration::entry, "solids.*.balance", "solids.*.equilibrium"},
    {2, Migration::entry, "solids.*.equilibrium:share", "solids.*.equilibrium:load_factor"},
    {2, Migration::entry, "solids.*.preconditioner:patience", "solids.*.preconditioner:max_linear_iterations"},
    {2, Migration::entry, "solids.*.pelting", "solids.*.particle_forces"},
    {2, Migration::entry, "solids.*.last_pelting", "solids.*.last_particle_forces"},
    {2, Migration::entry, "solids.*.plastic_undo", "solids.*.plastic_inverse"},
    {2, Migration::entry, "solids.surveys", "solids.element_summaries"},
    {2, Migration::entry, "solids.implicit:share", "solids.implicit:load_factor"},
    {2, Migration::entry, "solids.implicit:descend_from", "solids.implicit:line_search_from"},
    {2, Migration::entry, "solids.implicit:patience", "solids.implicit:steps_before_growth"},
    {2, Migration::entry, "solids.explicit:behind", "solids.explicit:velocity_lag"},
    {2, Migration::entry, "solids.explicit:burst", "solids.explicit:steps_per_batch"},
    {2, Migration::entry, "solids.clock", "solids.step_control"},
    {2, Migration::entry, "contact.ledger.*", "contact.impulses.*"},
    {2, Migration::entry, "contact.pairs:upright", "contact.pairs:friction_normal"},
    {2, Migration::entry, "contact.pairs:lift", "contact.pairs:multiplier"},
    {2, Migration::entry, "contact.pairs:push", "contact.pairs:normal_force"},
    {2, Migration::entry, "contact.pairs:grip", "contact.pairs:friction_tangent"},
    {2, Migration::entry, "contact.state:share", "contact.state:load_factor"},
    {2, Migration::entry, "contact.state:firmness", "contact.state:penalty_factor"},
    {2, Migration::entry, "particles.clock", "particles.step_control"},
    {2, Migration::entry, "particles.step_control:crowded", "particles.step_control:needs_sort"},
    {2, Migration::entry, "particles.step_control:wall_speed", "particles.step_control:collider_speed"},
    {2, Migration::entry, "particles.step_control:wall_travel", "particles.step_control:collider_travel"},
    {2, Migration::entry, "particles.step_control:skin_speed", "particles.step_control:proxy_speed"},
    {2, Migration::entry, "particles.meetings.*", "particles.multi_field.*"},
    {2, Migration::entry, "particles.boundary.skins.*", "particles.boundary.proxies.*"},
    {2, Migration::entry, "particles.boundary.colliders:lever", "particles.boundary.colliders:moment_offset"},
    {2, Migration::entry, "particles.boundary.proxies.vertices:crowd",
     "particles.boundary.proxies.vertices:mass_ratio"},
    {2, Migration::entry, "particles.items.seat", "particles.items.initial_offset"},
    {2, Migration::entry, "particles.items.slack", "particles.items.clearance"},
    {2, Migration::entry, "particles.items.sunk", "particles.items.spring_stretch"},
    {2, Migration::entry, "exchange:spells", "exchange:coupling_steps"},
    {2, Migration::entry, "exchange:spell", "exchange:coupling_step"},
    {2, Migration::entry, "exchange:skin_speed", "exchange:proxy_speed"},
    {3, Migration::entry, "", "contact.gaps.*"},
    {3, Migration::entry, "", "contact.state:collider_work"},
    {3, Migration::entry, "", "solids.impacts"},
    {3, Migration::entry, "", "solids.*.equilibrium:carries_particles"},
    {3, Migration::entry, "", "*.peak_forces"},
    {3, Migration::entry, "", "solids.peak_times"},
    {3, Migration::entry, "", "solids.stress_peaks"},
    {3, Migration::entry, "", "solids.*.equilibrium:time_under_particles"},
    {3, Migration::entry, "", "solids.implicit:last_increment"},
    {3, Migration::entry, "", "solids.*.last_net_force"},
    {4, Migration::entry, "particles.items.spring_stretch", ""},
    {4, Migration::entry, "", "particles.items.contact_impulse"},
    {4, Migration::entry, "", "particles.items.radius"},
    {4, Migration::entry, "", "particles.items.tip"},
    {4, Migration::entry, "", "particles.items.side"},
    {4, Migration::entry, "", "particles.items.normal"},
    {4, Migration::entry, "", "particles.items.formulation"},
    {4, Migration::entry, "", "particles.lagrangian.members"},
    {4, Migration::entry, "", "particles.grid.bins:side"},
    {4, Migration::entry, "", "particles.step_control:shift_time"},
    {4, Migration::entry, "", "particles.step_control:shift_step"},
    {4, Migration::entry, "", "particles.step_control:flip_owed"},
    {4, Migration::entry, "", "particles.step_control:smoothing_step"},
    {4, Migration::entry, "", "particles.step_control:side_travel"},
    {4, Migration::entry, "", "particles.step_control:has_sides"},
    {4, Migration::entry, "", "particles.multi_field.beyond_jump"},
    {4, Migration::entry, "", "particles.items.dilation"},
    {4, Migration::entry, "", "particles.step_control:impulse_step"},
    {4, Migration::entry, "particles.step_control:release", ""},
    {4, Migration::entry, "particles.step_control:stale_travel", ""},
    {4, Migration::entry, "particles.boundary.colliders", ""},
    {4, Migration::entry, "particles.boundary.first_near", ""},
    {4, Migration::entry, "particles.boundary.near", ""},
    {4, Migration::entry, "particles.boundary.proxies.vertices:mass_ratio", ""},
    {4, Migration::entry, "", "particles.boundary.attached.*"},
    {4, Migration::entry, "", "exchange:recent_acceleration"},
    {4, Migration::entry, "", "deferred_lags"},
    {4, Migration::entry, "", "solids.implicit:accepted_residual"},
    {4, Migration::entry, "", "solids.implicit:dual_wait"},
    {4, Migration::entry, "", "solids.implicit:dual_next_wait"},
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

Migrations::Migrations(int stored_version, std::span<const Migration> all) : stored_version_(stored_version) {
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
    for (const Migration& change : std::views::reverse(changes_)) {
        if (auto earlier = renamed(name, Migration::entry, change.to, change.from);
            earlier && change.kind == Migration::entry) {
            if (change.from.empty()) {
                return true;
            }
            name = std::move(*earlier);
        }
    }
    return false;
}

} // namespace pl
