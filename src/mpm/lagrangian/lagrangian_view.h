// What the kernels of a time step see of the Lagrangian particles: see lagrangian_forces.h.
#pragma once

#include "exec/atomic.h"
#include "mpm/particles/particles.h"

namespace pl::mpm {

/// A Lagrangian particle, or a neighbour of one.
struct Member {
    Index particle = 0, bin = 0;
    Index origin = 0;           ///< A member of the same body, which its places are measured from.
    bool is_lagrangian = false; ///< Whether it is one, and has neighbours enough to give it a gradient.
    bool has_torn = false;      ///< Whether they are too far apart to do so any longer.
    Mat3f inverse_spread;       ///< Of the second moment of their places at rest.
    Vec3 displacement;          ///< As far as the gradients have followed it.
    Mat3f gradient;             ///< Of their velocities in the last time step, by position.
    /// Levers follow this running mean of its deformation gradient, since they act a time step late. The second is its
    /// rate.
    Mat3f lever_deformation, lever_gradient;
    Mat3f lever_moment;      ///< A like mean of `reaction_moment`.
    bool has_moment = false; ///< Whether that has its first value.
    Vec3f force;             ///< In the next time step.
    float rate = 0;          ///< As in Extremes.
    /// The sums of force times lever at rest, over its contact points, in fixed point.
    Word load_moment[9] = {}, reaction_moment[9] = {};
};

struct LagrangianView {
    Member* members;
    const bool* bins; ///< Whether each has a member. It is null if none has.

    // For the particle pass, these are laid out as the entries of Particles are. They are zero for all but members.
    View<float> is_lagrangian;
    View<Mat3f> gradient;
    View<Vec3f> force;
    View<Index> member;

    PL_HD bool is_in(Index bin) const { return bins != nullptr && bins[bin]; }

    /// Null unless the particle is Lagrangian.
    PL_HD Member* find(Index bin, Index particle) const {
        return is_in(bin) && is_lagrangian.load(particle) != 0 ? members + member.load(particle) : nullptr;
    }

    PL_HD static double moment_scale(const Body& body) { return 0x1p36 / (double{body.mass} * body.rest_rate); }
};

} // namespace pl::mpm
