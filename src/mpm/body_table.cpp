#include "mpm/body_table.h"

#include <map>
#include <numbers>

namespace pl::mpm {
namespace {

/// All liquids share one velocity field, and so do all cohesionless soils. Each solid has its own.
enum class Kind { solid, grains, liquid };

Kind kind_of(const Material& material) {
    const auto* soil = std::get_if<DruckerPrager>(&material);
    return std::holds_alternative<Fluid>(material)  ? Kind::liquid
           : soil != nullptr && soil->cohesion == 0 ? Kind::grains
                                                    : Kind::solid;
}

} // namespace

BodyTable::BodyTable(const Setup& setup, Executor& executor) : programs(executor) {
    const double cell = setup.cell_size, cell_volume = cell * cell * cell;
    double densest = 0;
    for (const BodySetup& body : setup.bodies) {
        densest = max(densest, density_of(body.material));
    }
    for (const EmitterSetup& emitter : setup.emitters) {
        densest = max(densest, density_of(emitter.material));
    }
    unit_mass = densest * cell_volume;

    std::map<Kind, Index> shared_fields;
    std::vector<float> lightest;
    Index first = 0;
    const auto add = [&](const std::string& name, const Material& material, double particles, double volume,
                         Index count, bool continues) {
        const double density = density_of(material);
        const Kind kind = setup.stick ? Kind::liquid : kind_of(material);
        const auto fresh = static_cast<Index>(normal_weights.size());
        const Index field = continues             ? bodies.back().field
                            : kind == Kind::solid ? fresh
                                                  : shared_fields.try_emplace(kind, fresh).first->second;
        if (field == fresh) {
            normal_weights.push_back(kind == Kind::solid ? 1 : 0.1F);
        }
        const bool soil = std::holds_alternative<DruckerPrager>(material),
                   liquid = std::holds_alternative<Fluid>(material);
        lightest.resize(normal_weights.size(), 1);
        lightest[field] = min(lightest[field], static_cast<float>(density / densest));
        bodies.push_back({.law = runnable_law_of(material, std::ref(programs)),
                          .mass = static_cast<float>(density / densest * volume / particles),
                          .stress_to_force = static_cast<float>(1 / (density * cell * cell)),
                          .rest_rate = static_cast<float>(std::pow(signal_rate(material, cell), 2)),
                          .touch = soil || liquid ? outer_layer : outermost,
                          .packed = soil     ? 0.97F
                                    : liquid ? 0.93F
                                             : 0,
                          .field = field,
                          .first = first,
                          .count = count});
        info.push_back({name, particles, density * volume * cell_volume, volume * cell_volume});
        highest_rate = max(highest_rate, bodies.back().rest_rate);
        has_liquid = has_liquid || liquid;
        has_soil = has_soil || soil;
        has_formula = has_formula || is_interpreted(bodies.back().law);
        first += count;
    };
    for (const BodySetup& body : setup.bodies) {
        add(body.name, body.material, body.seeds.places.size(), body.seeds.volume, body.seeds.places.size(),
            body.continues);
    }
    for (const auto& [name, material, center, velocity, radius, start, stop, per_cell] : setup.emitters) {
        const double flow = std::numbers::pi * radius * radius * length(velocity) / cell_volume;
        nozzles.push_back({center / cell, velocity / cell, radius / cell, start, stop, flow * per_cell,
                           static_cast<std::uint16_t>(bodies.size())});
        add(name, material, per_cell, 1, 0, false);
    }
    for (Body& body : bodies) {
        body.packed *= lightest[body.field];
    }
}

} // namespace pl::mpm
