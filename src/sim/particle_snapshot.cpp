#include "sim/particle_snapshot.h"

#include <algorithm>
#include <numeric>

namespace pl {

Totals particle_totals(const mpm::Solver& solver, std::size_t body) {
    const mpm::Means means = solver.readout().means(solver.bodies()[body]);
    const auto& [name, mass, rest_volume] = solver.facts()[body];
    return {.mass = mass,
            .volume = rest_volume * means.volume_ratio,
            .kinetic_energy = 0.5 * mass * means.squared_speed,
            .strain_energy = rest_volume * means.energy,
            .center = means.position,
            .momentum = mass * means.velocity,
            .angular_momentum = mass * means.moment};
}

void add_particle_arrays(const mpm::Solver& solver, std::size_t body, const OutputDef& output, BodySnapshot& snapshot) {
    if (output.fields && output.fields->empty()) {
        return;
    }
    const auto listed = [&](const char* name) { return output.fields && std::ranges::count(*output.fields, name) > 0; };
    const auto wanted = [&](const char* name) { return !output.fields || listed(name); };
    const mpm::Body& particles = solver.bodies()[body];
    const mpm::Readout readout = solver.readout();
    snapshot.has_points = true;
    snapshot.points = readout.positions(particles);

    using enum mpm::Quantity;
    for (const auto& [name, quantity] : {std::pair{"displacement", displacement},
                                         {"velocity", velocity},
                                         {"stress", stress},
                                         {"von_mises", von_mises},
                                         {"J", volume_ratio}}) {
        if (wanted(name)) {
            snapshot.point_arrays.push_back({name, components_of(quantity), readout.values(particles, quantity)});
        }
    }
    if (listed("plastic_strain")) { // An elastic material has none, so it is written only on request.
        snapshot.point_arrays.push_back({"plastic_strain", 1, std::vector<float>(particles.count)});
    }
    if (wanted("id")) {
        std::vector<std::uint32_t> ids(particles.count);
        std::iota(ids.begin(), ids.end(), particles.first);
        snapshot.point_arrays.push_back({"id", 1, std::move(ids)});
    }
}

} // namespace pl
