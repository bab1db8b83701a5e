#include "mpm/particles/body_table.h"

#include "material/stress.h"

#include <map>
#include <numbers>
#include <set>

namespace pl::mpm {
namespace {

/// All liquids share one velocity field, and so do all cohesionless soils. Each solid has its own.
enum class Kind { solid, grains, liquid };

Kind kind_of(const Material& material) {
    return std::holds_alternative<Fluid>(material) ? Kind::liquid
           : is_cohesionless(material)             ? Kind::grains
                                                   : Kind::solid;
}

double shear_of(const Material& material) {
    return lame_at_rest(law_of(material)).mu;
}

/// A shear wave crosses a cell at this rate.
double shear_rate_of(const Material& material, double cell) {
    return sqrt(shear_of(material) / density_of(material)) / cell;
}

/// See Body::flip_time. A liquid is noisy with any FLIP, so it has none at its own time step. A solid's
/// is the time in which a shear wave crosses 40 cells. Grains are at rest sooner with 10.
double flip_time_of(const Material& material, double cell) {
    if (std::holds_alternative<Fluid>(material)) {
        return 0.7 * StepControl::signal_cells / signal_rate(material, cell);
    }
    return (is_cohesionless(material) ? 10 : 40) / shear_rate_of(material, cell);
}

double push_rate_of(const Material& material, double cell) {
    return std::holds_alternative<Fluid>(material) ? 0.03 * signal_rate(material, cell)
                                                   : 0.05 * shear_rate_of(material, cell);
}

/// F-bar leaves each particle the bulk modulus of a Poisson's ratio of 0.41, which does not lock. With none, patterns
/// of pressure would grow in a body that spins, and a stretched one would tear sooner.
double averaged_share_of(const Material& material) {
    if (std::holds_alternative<Fluid>(material)) {
        return 0;
    }
    const detail::Lame lame = lame_at_rest(law_of(material));
    return 1 - 4.5 * lame.mu / max(lame.lambda, 4.5 * lame.mu);
}

/// Whether the volume hardly changes beside the shape, so that one constraint for each particle would be too many.
bool locks(const Material& material) {
    return (is_plastic(material) && !std::holds_alternative<Snow>(material)) || averaged_share_of(material) > 0;
}

double bulk_of(const Material& material) {
    if (const auto* fluid = std::get_if<Fluid>(&material)) {
        return fluid->bulk;
    }
    const detail::Lame lame = lame_at_rest(law_of(material));
    return max(lame.lambda + 2 * lame.mu / 3, 1e-3 * lame.mu);
}

/// Liquids and soils may be stirred without end.
bool is_shifted(const Material& material) {
    return std::holds_alternative<Fluid>(material) || is_soil(material);
}

double greatest_density(const Setup& setup) {
    double densest = 0;
    for (const BodySetup& body : setup.bodies) {
        densest = max(densest, density_of(body.material));
    }
    for (const EmitterSetup& emitter : setup.emitters) {
        densest = max(densest, density_of(emitter.material));
    }
    return densest;
}

/// A body in a contact pair needs a field of its own. With `stick`, all other bodies share one.
class FieldChoice {
public:
    explicit FieldChoice(const Setup& setup) : stick_(setup.stick) {
        for (const PairSetup& pair : setup.body_pairs) {
            paired_.insert({pair.body, pair.other});
            if (pair.body == pair.other) {
                self_paired_.insert(pair.body);
            }
        }
    }

    /// For the body that is about to join the table, which gets the field too if it is new.
    Index field_for_next(const Material& material, BodyTable& table) {
        body_ = table.bodies.size();
        const Kind kind = stick_ ? Kind::liquid : kind_of(material);
        const auto fresh = static_cast<Index>(table.groups.size());
        const bool is_alone = kind == Kind::solid || paired_.contains(body_);
        const Index field = is_alone ? fresh : shared_fields_.try_emplace(kind, fresh).first->second;
        if (field == fresh) {
            table.normal_weights.push_back(kind_of(material) == Kind::solid ? 1 : 0.1F);
            table.groups.push_back(kind == Kind::solid ? fresh : groups_.try_emplace(kind, fresh).first->second);
        }
        return field;
    }

    /// Of that body.
    bool has_self_contact() const { return !stick_ || self_paired_.contains(body_); }

private:
    bool stick_;
    std::size_t body_ = 0;
    std::set<std::size_t> paired_, self_paired_;
    std::map<Kind, Index> shared_fields_, groups_;
};

/// What the bodies of a velocity field must agree on.
struct FieldTraits {
    float flip_time = HUGE_VALF;
    bool locks = false, has_solid = false;
    double lightest = 1, densest = 0, averaged_share = 0;
};

void share_traits(std::span<const FieldTraits> fields, float stiffest, float highest_rate, std::span<Body> bodies) {
    for (Body& body : bodies) {
        const FieldTraits& traits = fields[body.field];
        body.flip_time = traits.flip_time;
        body.pressure_weight /= stiffest;
        body.packed = static_cast<float>(traits.densest);
        body.is_uniform = traits.lightest > 0.99 * traits.densest;
        body.averaged_share = static_cast<float>(traits.averaged_share);
        body.has_forces = traits.has_solid;
        // With these weights the averaging is symmetric, and so stable, among bodies of any stiffness.
        body.dilation_weight = traits.locks && !is_liquid(body.law) ? sqrt(body.rest_rate / highest_rate) : 0;
    }
}

/// For the last of the bodies, which was seeded.
void describe_rest_shape(const BodySetup& setup, std::span<Body> bodies) {
    Body& body = bodies.back();
    body.has_rest_shape = body.is_elastic();
    body.began_uniform = !setup.stress.k0;
    if (setup.continues && !setup.stress.any()) {
        body.first_grade = bodies[bodies.size() - 2].first_grade;
    }
}

} // namespace

BodyTable::BodyTable(const Setup& setup, Executor& executor) : programs(executor) {
    const double cell = setup.cell_size, cell_volume = cell * cell * cell;
    const double densest = greatest_density(setup);
    unit_mass = densest * cell_volume;
    FieldChoice choice(setup);
    std::vector<FieldTraits> fields;
    float stiffest = 0;
    Index first = 0;
    const auto add = [&](const std::string& name, const Material& material, double particles, double volume,
                         Index count, bool continues) {
        const double density = density_of(material);
        const Index field = continues ? bodies.back().field : choice.field_for_next(material, *this);
        const bool liquid = std::holds_alternative<Fluid>(material);
        fields.resize(normal_weights.size());
        FieldTraits& traits = fields[field];
        traits = {min(traits.flip_time, static_cast<float>(flip_time_of(material, cell))),
                  traits.locks || locks(material),
                  traits.has_solid || !liquid,
                  min(traits.lightest, density / densest),
                  max(traits.densest, density / densest),
                  max(traits.averaged_share, averaged_share_of(material))};
        bodies.push_back({.law = runnable_law_of(material, std::ref(programs)),
                          .mass = static_cast<float>(density / densest * volume / particles),
                          .stress_to_force = static_cast<float>(1 / (density * cell * cell)),
                          .rest_rate = static_cast<float>(std::pow(signal_rate(material, cell), 2)),
                          .shear_rate = liquid ? 0 : static_cast<float>(shear_rate_of(material, cell)),
                          .flip_time = 0,
                          .push_rate = static_cast<float>(push_rate_of(material, cell)),
                          .dilation_weight = 0,
                          .averaged_share = 0,
                          .pressure_weight = static_cast<float>(bulk_of(material) / (densest * cell * cell)),
                          .has_forces = false,
                          .flows = kind_of(material) != Kind::solid,
                          .spacing = static_cast<float>(std::cbrt(volume / particles)),
                          .packed = 0,
                          .is_shifted = is_shifted(material),
                          .is_uniform = false,
                          .meets_itself = choice.has_self_contact() && meets_itself(material),
                          .has_rest_shape = false,
                          .shear_over_bulk = liquid ? 0 : static_cast<float>(shear_of(material) / bulk_of(material)),
                          .field = field,
                          .first_grade = static_cast<Index>(bodies.size()),
                          .first = first,
                          .count = count});
        info.push_back({name, particles, density * volume * cell_volume, volume * cell_volume});
        highest_rate = max(highest_rate, bodies.back().rest_rate);
        stiffest = max(stiffest, bodies.back().pressure_weight);
        has_formula = has_formula || is_interpreted(bodies.back().law);
        first += count;
    };
    for (const BodySetup& body : setup.bodies) {
        add(body.name, body.material, body.seeds.places.size(), body.seeds.volume, body.seeds.places.size(),
            body.continues);
        describe_rest_shape(body, bodies);
    }
    for (const auto& [name, material, center, velocity, radius, start, stop, per_cell] : setup.emitters) {
        const double flow = std::numbers::pi * radius * radius * length(velocity) / cell_volume;
        nozzles.push_back({center / cell, velocity / cell, radius / cell, start, stop, flow * per_cell,
                           static_cast<std::uint16_t>(bodies.size()), static_cast<float>(1 / std::cbrt(per_cell))});
        add(name, material, per_cell, 1, 0, false);
        bodies.back().jet = bodies.back().holds_together() ? cast<float>(normalized(velocity)) : Vec3f{};
    }
    share_traits(fields, stiffest, highest_rate, bodies);
}

} // namespace pl::mpm
