// Rotations as unit quaternions.
#pragma once

#include "pliant/math.h"

namespace pl {

struct Quaternion {
    double w = 1;
    Vec3 v;

    /// The rotation by a rotation vector: its length in radians, about its direction.
    PL_HD static Quaternion from_vector(const Vec3& turn) {
        const double angle = length(turn);
        return {std::cos(angle / 2), (angle > 0 ? std::sin(angle / 2) / angle : 0.5) * turn};
    }

    /// The inverse of that, for angles of up to a whole turn.
    PL_HD Vec3 vector() const {
        const double sine = length(v);
        return (sine > 0 ? 2 * std::atan2(sine, w) / sine : 2) * v;
    }

    /// b, and then a.
    PL_HD friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
        return {a.w * b.w - dot(a.v, b.v), a.w * b.v + b.w * a.v + cross(a.v, b.v)};
    }

    PL_HD Quaternion inverse() const { return {w, -v}; }

    PL_HD Quaternion normalized() const {
        const double size = sqrt(w * w + dot(v, v));
        return {w / size, v / size};
    }

    /// Its matrix, less the identity.
    PL_HD Mat3 change() const { return (2 * w) * skew(v) + 2.0 * (skew(v) * skew(v)); }
    PL_HD Mat3 matrix() const { return add_diagonal(change(), 1.0); }
};

} // namespace pl
