// A pair as Gauss-Seidel sees it: its gap and its slip are linear in the displacement of one side against the other.
#pragma once

#include "collision/pair.h"

namespace pl::collision {

struct LinearPair {
    Vec3 normal;
    double gap, reach, stiffness, friction;
    Vec3 slip;
    Vec3 normal_response; ///< The displacement under a unit normal force.
    double normal_compliance, slip_compliance;
    double normal_force;
    Vec3 friction_force;
    bool bonded;

    /// `compliance` gives the displacement under the pair's own force.
    PL_HD static LinearPair of(const Pair& pair, double reach, const Mat3& compliance) {
        const Vec3 response = compliance * pair.normal;
        // The greater eigenvalue in the tangent plane, from the trace and the norm there.
        const Mat3 across = add_diagonal(outer(pair.normal, -pair.normal), 1.0);
        const Mat3 planar = across * compliance * across;
        const double mean = trace(planar) / 2, size = norm(planar);
        return {pair.normal,
                pair.gap(),
                reach,
                pair.stiffness,
                pair.friction,
                pair.trial_slip,
                response,
                dot(pair.normal, response),
                mean + sqrt(max(size * size / 2 - mean * mean, 0.0)) + 1 / pair.stiffness,
                pair.normal_force,
                pair.force - pair.normal_force * pair.normal,
                pair.bonded};
    }

    PL_HD Vec3 force() const { return normal_force * normal + friction_force; }

    /// The normal force that meets its law, if the present one gives this gap. A load compresses the spring as far as
    /// Pair::max_gap_use, and a multiplier carries the rest. With a `softness`, the multiplier is that of an augmented
    /// Lagrangian: it holds the gap exactly only when the force is the `expected` one.
    PL_HD double normal_force_at(double now, double softness = 0, double expected = 0) const {
        const double unloaded = now - normal_compliance * normal_force;
        const double of_spring = (reach - unloaded) / (1 / stiffness + normal_compliance);
        const double held =
            ((1 - Pair::max_gap_use) * reach - unloaded + softness * expected) / (normal_compliance + softness);
        return max(max(of_spring, held), bonded ? -HUGE_VAL : 0.0);
    }

    /// A return map, which is damped by the compliance. `moved` is the displacement under the present forces.
    PL_HD Vec3 friction_force_at(const Vec3& moved, double new_normal_force) const {
        const Vec3 pressed = moved + (new_normal_force - normal_force) * normal_response;
        const Vec3 whole = slip + pressed - dot(pressed, normal) * normal;
        const Vec3 trial = friction_force - (whole + friction_force / stiffness) / slip_compliance;
        const double limit = friction * new_normal_force;
        return bonded || dot(trial, trial) <= limit * limit ? trial : (limit / length(trial)) * trial;
    }

    PL_HD void store_force(Pair& pair) const {
        pair.normal_force = normal_force;
        pair.force = force();
        pair.limit = {.value = friction * normal_force};
    }
};

} // namespace pl::collision
