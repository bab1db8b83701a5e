// One scalar constraint, by an augmented Lagrangian whose multiplier is updated in each Newton iteration.
//
// Its force may have bounds, as that of a limit, of dry friction or of a weak motor has. Which of those it is at is
// decided from the linearised Newton step, by the primal-dual active set method (Hintermueller, Ito and Kunisch 2002).
#pragma once

#include "pliant/math.h"

namespace pl::constraints {

struct Multiplier {
    double value = 0;
    int side = 0;        ///< -1 or 1 at the lower or the upper bound, and 0 while the constraint holds.
    double boost = 1;    ///< On its stiffness. It is raised where the multiplier converges slowly.
    double residual = 0; ///< The error that the last Newton step left.
};

struct Constraint {
    double low = -HUGE_VAL, high = HUGE_VAL; ///< Of the force.
    double stiffness = 0;                    ///< Zero if there is no such constraint.
    double rounding = 0;                     ///< Of the error.

    PL_HD double stiffness_with(const Multiplier& own) const { return own.side == 0 ? stiffness * own.boost : 0; }
    PL_HD double force(const Multiplier& own, double error) const { return own.value - stiffness_with(own) * error; }
    PL_HD double noise(const Multiplier& own) const { return stiffness_with(own) * rounding; }

    /// Whether the error is too large beside the forces, or beside the size of the bodies in its own units. Constraints
    /// that conflict can be in equilibrium with any error.
    PL_HD bool is_violated(const Multiplier& own, double error, double typical_force, double size) const {
        return own.side == 0 &&
               (stiffness_with(own) * abs(error) > 1e-3 * (typical_force + abs(own.value)) + 100 * noise(own) ||
                abs(error) > 1e-5 * size);
    }

    /// The side that this error calls for. It never goes from one bound straight to the other.
    PL_HD int side_for(const Multiplier& own, double error) const {
        if (own.side != 0) {
            return own.side * error > 10 * rounding && low < high ? 0 : own.side;
        }
        const double wanted = force(own, error), margin = 10 * noise(own) + 1e-6 * abs(own.value);
        return wanted > high + margin ? 1 : wanted < low - margin ? -1 : 0;
    }

    /// Whether a Newton step has left much of the error that the one before it left.
    PL_HD bool is_slow(const Multiplier& own, const Multiplier& next) const {
        return abs(next.residual) > 100 * rounding &&
               next.residual * own.residual > 0.2 * own.residual * own.residual &&
               abs(next.residual) < 1.01 * abs(own.residual);
    }

    /// After `step_fraction` of a Newton step, which would have left this error if the constraint were linear.
    PL_HD Multiplier updated(const Multiplier& own, double error, double step_fraction) const {
        Multiplier next = own;
        next.side = side_for(own, error);
        next.residual = own.side == 0 && step_fraction == 1 ? error : 0;
        if (next.side != 0) {
            next.value = next.side > 0 ? high : low;
        } else if (own.side == 0) {
            next.value += step_fraction * (force(own, error) - own.value);
            // A force that only drifts looks slow too, so its rounding error must be kept small beside it.
            const bool has_digits = 10 * noise(own) < 1e-8 * abs(next.value);
            next.boost = is_slow(own, next) && has_digits
                             ? min((abs(error) > 0.9 * abs(own.residual) ? 100 : 10) * own.boost, 1e16)
                             : own.boost;
        }
        return next;
    }
};

} // namespace pl::constraints
