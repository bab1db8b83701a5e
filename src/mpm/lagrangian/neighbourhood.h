// The neighbours that a Lagrangian particle began with, and the gradients that they give it.
#pragma once

#include "mpm/lagrangian/lagrangian_forces.h"

namespace pl::mpm {

/// Whether a place at rest, from a particle, is outside the surface that the particle is under.
PL_HD bool is_across_surface(const Particles& particles, Index i, const Vec3f& apart) {
    constexpr float margin = 0.15F; // For a surface that is concave.
    return dot(cast<float>(particles.normal.load(i)), apart) > 127 * (particles.radius.load(i) + margin);
}

/// Particles that are within the radius are neighbours, unless a slit parts them.
PL_HD bool are_neighbours(const Particles& particles, Index i, Index other, const Vec3f& apart, float radius) {
    return i != other && dot(apart, apart) < radius * radius && !is_across_surface(particles, i, apart) &&
           !is_across_surface(particles, other, -apart);
}

/// Neighbours that lie nearly in a line or a plane give no gradient across it. The line is tested first, since its
/// second and third invariants are both rounding error.
PL_HD bool spans_space(const Mat3f& spread) {
    const float first = trace(spread), second = trace(cofactor(spread));
    return second > 0.01F * first * first && determinant(spread) > 0.004F * first * second;
}

/// A fibre tears when it is stretched by this factor, which no rubber or metal reaches.
constexpr float tearing_stretch = 12;

/// Whether a deformation gradient is that long, or so flat that it is beyond single precision.
PL_HD bool is_torn(const Mat3f& deformation) {
    constexpr float least_stretch = 0.01F;
    return !(norm(deformation) < tearing_stretch &&
             determinant(deformation) > least_stretch * norm(cofactor(deformation)));
}

struct LagrangianForces::Lists {
    StepContext context;
    Member* members;
    MemberMotion* motions;
    MemberStress* stresses;
    const Index *first_neighbour, *neighbours;

    PL_HD const Body& body_of(Index m) const { return context.bodies[context.grid.bins[members[m].bin].body]; }

    /// Calls visit(other, weight, apart), with the vector between them at rest.
    template <class Visit>
    PL_HD void for_each_neighbour(Index m, const Visit& visit) const {
        const float radius = context.bodies[body_of(m).first_grade].rest_radius(), scale = 1 / (radius * radius);
        const Vec3f rest = motions[m].rest;
        for (Index k = first_neighbour[m], end = first_neighbour[m + 1]; k < end; ++k) {
            const Vec3f apart = motions[neighbours[k]].rest - rest;
            visit(neighbours[k], 1 - scale * dot(apart, apart), apart);
        }
    }

    /// The gradients of position and of velocity, by the place at rest.
    struct Gradients {
        Mat3f deformation, rate;
    };

    PL_HD Gradients gradients(Index m) const {
        const MemberMotion own = motions[m];
        Mat3f places, velocities;
        for_each_neighbour(m, [&](Index other, float weight, const Vec3f& apart) {
            places = places + outer(motions[other].place - own.place, weight * apart);
            velocities = velocities + outer(motions[other].velocity - own.velocity, weight * apart);
        });
        return {places * members[m].inverse_spread, velocities * members[m].inverse_spread};
    }
};

} // namespace pl::mpm
