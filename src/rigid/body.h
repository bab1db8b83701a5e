// One rigid body, and its equations of motion.
//
// The integrator's formula is applied to the momentum and to the angular momentum in the scene's axes, so both are
// conserved, and the gyroscopic torque needs no term of its own. The unknown rotation is a rotation vector from the
// start of the time step. Two such vectors fail to add only at third order, so BDF2 keeps its second.
#pragma once

#include "dynamics/step.h"
#include "math/quaternion.h"
#include "math/wrench.h"

namespace pl::rigid {

/// From where the body starts.
struct Pose {
    Vec3 displacement; ///< Of the centre of mass.
    Quaternion orientation;

    PL_HD Pose moved(const Vec3& move, const Vec3& turn) const {
        return {displacement + move, (Quaternion::from_vector(turn) * orientation).normalized()};
    }
};

/// A translation and a rotation vector, or their rates.
struct Twist {
    Vec3 linear, angular;
};

/// At the end of a time step.
struct State {
    Pose pose;
    Twist velocity;
    Twist move; ///< In that step.
    Wrench momentum, momentum_change;
    Wrench load; ///< All but the terms' forces.
    Wrench particle_impulse;
};

/// The sum of a body's loads at one time.
struct Load {
    Wrench fixed;   ///< In the scene's axes.
    Wrench carried; ///< In the body's own.
    Mat3 moments;   ///< The sum of arm times force^T, for the fixed forces and their arms at rest.
    Vec3 thrust;    ///< An acceleration that a program has added to gravity.
};

/// The torque of forces, from the sum of arm times force^T.
PL_HD Vec3 torque_of(const Mat3& moments) {
    return {moments.y.z - moments.z.y, moments.z.x - moments.x.z, moments.x.y - moments.y.x};
}

/// The symmetric part of the stiffness that those forces give against a rotation, since their arms turn.
PL_HD Mat3 geometric_stiffness(const Mat3& moments) {
    return add_diagonal(-0.5 * (moments + transpose(moments)), trace(moments));
}

struct Body {
    double mass;
    Vec3 center;
    Mat3 inertia;
    /// The unknown is the rotation vector times this, so that all unknowns are lengths and all residuals are forces.
    double size;
    double most_radians; ///< In one time step.

    PL_HD Mat3 inertia_at(const Pose& pose) const {
        const Mat3 rotation = pose.orientation.matrix();
        return rotation * inertia * transpose(rotation);
    }

    /// As one force.
    PL_HD double magnitude(const Wrench& wrench) const { return length(wrench.linear) + length(wrench.angular) / size; }

    /// The state after a step in which it moves so. Its forces are left at zero.
    PL_HD State after(const State& start, const Twist& move, const dynamics::Step& step) const {
        State end{};
        end.pose = start.pose.moved(move.linear, move.angular);
        end.move = move;
        if (step.length > 0) {
            const auto [time, carry] = step.rate;
            end.velocity = {(move.linear - carry * start.move.linear) / time,
                            (move.angular - carry * start.move.angular) / time};
            end.momentum = {mass * end.velocity.linear, inertia_at(end.pose) * end.velocity.angular};
            end.momentum_change = end.momentum + -1.0 * start.momentum;
        }
        return end;
    }

    /// Minus the rate of change of momentum in that step.
    PL_HD static Wrench inertial_force(const State& start, const State& end, const dynamics::Step& step) {
        return (step.length > 0 ? 1 / step.rate.time : 0) *
               (step.rate.carry * start.momentum_change + -1.0 * end.momentum_change);
    }
};

PL_HD double kinetic_energy(const State& state) {
    return (dot(state.velocity.linear, state.momentum.linear) + dot(state.velocity.angular, state.momentum.angular)) /
           2;
}

} // namespace pl::rigid
