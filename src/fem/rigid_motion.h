// The rigid part of a field on a body's nodes.
#pragma once

#include "fem/body.h"

namespace pl::fem {

struct RigidMotion {
    Vec3 center; ///< From the body's first node.
    Vec3 linear, angular;
};

/// The moment of inertia, from the second moments about the centre.
PL_HD Mat3 inertia_of(const Mat3& squares) {
    return Mat3::diagonal(trace(squares)) - squares;
}

/// The least-squares fit to `field`, with the nodes at `displacement`.
RigidMotion fit_rigid_motion(const Body& body, const Vector& displacement, const Vector& field);

/// Moves the nodes from `displacement` as a rigid body with this velocity would in `duration`.
void move_rigidly(const Body& body, const RigidMotion& velocity, double duration, const Vector& displacement,
                  Vector& to);

/// The term of second order in that motion, for a unit duration.
void find_centripetal_term(const Body& body, const RigidMotion& velocity, const Vector& displacement, Vector& to);

} // namespace pl::fem
