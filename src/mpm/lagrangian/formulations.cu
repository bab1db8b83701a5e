#include "mpm/lagrangian/formulations.h"

#include "mpm/lagrangian/neighbourhood.h"
#include "mpm/particles/rest_neighbours.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// Shares of the limit. Once a particle is due, all are taken that are near it, so that a region changes as a whole.
constexpr float near_limit = 0.65F, come_back = 0.25F;

/// The grid holds a pattern of particles together until a stretch puts them about 0.8 cell apart, but a sparse one
/// hardly at all. A metal that flows has little stiffness against the errors of that, so it is due sooner.
PL_HD float stretch_limit(const Body& body, float share) {
    if (body.is_sparse()) {
        return 1 + share * (body.spacing > 0.9F ? 0.01F : 0.1F);
    }
    return 1 + share * (body.is_elastic() ? max(0.8F / body.spacing - 1, 0.4F) : 0.3F);
}

PL_HD bool is_eulerian(const Particles& particles, Index i) {
    return particles.formulation.load(i) <= Formulation::neighbour;
}

PL_HD bool is_lagrangian(const Particles& particles, Index i) {
    return particles.formulation.load(i) == Formulation::lagrangian;
}

/// Material that spreads because it is pressed flat does not tear.
PL_HD bool has_taut_fibre(const Mat3f& deformation, const Mat3f& stress, float limit) {
    const Mat3f fibres = transpose(deformation);
    for (int axis = 0; axis < 3; ++axis) {
        const float squared = dot(fibres[axis], fibres[axis]);
        if (squared > limit * limit &&
            dot(fibres[axis], stress * fibres[axis]) > 0.4F * squared * norm(deviator(stress))) {
            return true;
        }
    }
    return false;
}

/// A metal keeps no record of the directions in which it has flowed, but no fibre's strain exceeds its plastic strain.
/// One that hardens too little necks (Considère), and the grid follows a neck better.
PL_HD bool is_drawn(const detail::VonMisesLaw& metal, const Particles& particles, Index i, float limit) {
    const float flowed = particles.plastic_strain.load(i);
    if (flowed < log(limit) || metal.hardening < metal.yield + metal.hardening * flowed) {
        return false;
    }
    const Mat3f strain = detail::left_stretch(particles.strain.load(i));
    const double mean = (metal.lame.lambda / (2 * metal.lame.mu) + 1.0 / 3) * trace(strain);
    return mean > 0.2 * norm(deviator(strain)); // It is 0.41 in uniaxial tension.
}

PL_HD bool is_due(const StepContext& context, Index i, float share_of_limit) {
    const Particles& particles = context.particles;
    const Body& body = context.bodies[particles.body.load(i)];
    if (!body.holds_together() || !is_eulerian(particles, i)) {
        return false;
    }
    if (dot(body.jet, body.jet) != 0 && particles.volume.load(i) == 0) {
        return false; // A checkpoint of version 1 does not say where in the jet it began.
    }
    const float limit = stretch_limit(body, share_of_limit);
    if (const auto* metal = std::get_if<detail::VonMisesLaw>(&body.law)) {
        return is_drawn(*metal, particles, i, limit);
    }
    const Mat3f deformation = deformation_since_start(particles, context.bodies, i);
    if (!has_taut_fibre(deformation, Mat3f::diagonal(1), limit)) {
        return false;
    }
    const Mat3f stress = visit_elastic(body.law, [&](const auto& law) {
        return at_time(law, context.control->time).respond(particles.strain.load(i)).kirchhoff;
    });
    return has_taut_fibre(deformation, stress, limit);
}

PL_HD bool has_come_back(const StepContext& context, Index i) {
    const Particles& particles = context.particles;
    const Body& body = context.bodies[particles.body.load(i)];
    return is_lagrangian(particles, i) && body.is_elastic() &&
           sqrt(detail::most_stretch_squared(add_diagonal(deformation_since_start(particles, context.bodies, i),
                                                          -1.0F))) < stretch_limit(body, come_back);
}

/// Calls visit(other) for the particles within the radius of the neighbourhood of particle `i`.
template <class Visit>
PL_HD void for_each_within(const RestNeighbours& near, Index i, const Visit& visit) {
    const float radius = near.radius(i);
    const Vec3 rest = near.rest_place(i);
    near.for_each_near(i, [&](Index other) {
        if (length(near.rest_place(other) - rest) < radius) {
            visit(other);
        }
    });
}

void mark_neighbours(const RestNeighbours& near, bool* flags, Executor& executor) {
    const Particles particles = near.particles;
    executor.zero(flags, near.count);
    for_each<Grain::medium>(executor, near.count, [=] PL_KERNEL(Index i) {
        if (is_lagrangian(particles, i)) {
            for_each_within(near, i, [&](Index other) { atomic_set(flags + other); });
        }
    });
    for_each(executor, near.count, [=] PL_KERNEL(Index i) {
        if (is_eulerian(particles, i)) {
            particles.formulation.store(i, flags[i] ? Formulation::neighbour : Formulation::eulerian);
        }
    });
}

/// The grid misses the stretch of a particle that Lagrangian ones surround, so it would never become due.
void fill_holes(const RestNeighbours& near, bool* flags, Executor& executor) {
    const Particles particles = near.particles;
    for_each<Grain::medium>(executor, near.count, [=] PL_KERNEL(Index i) {
        int lead = 0;
        if (particles.formulation.load(i) == Formulation::neighbour) {
            for_each_within(near, i, [&](Index other) {
                lead += is_lagrangian(particles, other) ? 1 : other == i ? 0 : -1;
            });
        }
        flags[i] = lead > 0;
    });
    for_each(executor, near.count, [=] PL_KERNEL(Index i) {
        if (flags[i]) {
            particles.formulation.store(i, Formulation::lagrangian);
        }
    });
}

} // namespace

bool needs_formulations(const StepContext& context, Index particle_count, bool releases, Scratch& scratch) {
    const auto changes = [=] PL_KERNEL(Index i) {
        return Index{is_due(context, i, 1) || (releases && has_come_back(context, i))};
    };
    return reduce(scratch, particle_count, Index{0}, changes, Greatest{}) != 0;
}

void choose_formulations(const StepContext& context, Index particle_count, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Particles particles = context.particles;
    for_each<Grain::medium>(executor, particle_count, [=] PL_KERNEL(Index i) {
        if (is_due(context, i, near_limit)) {
            particles.formulation.store(i, Formulation::lagrangian);
        } else if (has_come_back(context, i)) {
            particles.formulation.store(i, Formulation::eulerian);
        }
    });
    const RestOrder order(particles, context.bodies, particle_count, scratch, [] PL_KERNEL(Index i) { return i; });
    const auto flags = scratch.borrow<bool>(particle_count);
    mark_neighbours(order.neighbours(), flags.data(), executor);
    fill_holes(order.neighbours(), flags.data(), executor);
    mark_neighbours(order.neighbours(), flags.data(), executor);
}

bool has_torn(const Particles& particles, const Body& body, Scratch& scratch) {
    // So much may be at the corners of a clamp, where the true stretch is unbounded.
    constexpr double harmless_cells = 8, harmless_share = 0.01;
    const Index first = body.first;
    const Index torn = reduce(scratch, body.count, Index{0}, [=] PL_KERNEL(Index k) {
        return Index{particles.formulation.load(first + k) == Formulation::torn};
    });
    return torn > min(harmless_cells / std::pow(body.spacing, 3), harmless_share * body.count);
}

} // namespace pl::mpm
