#pragma once

#include "pliant/math.h"

namespace pl {

/// A force and its torque, or an impulse and its moment.
struct Wrench {
    Vec3 linear, angular;

    PL_HD friend Wrench operator+(const Wrench& a, const Wrench& b) {
        return {a.linear + b.linear, a.angular + b.angular};
    }
    PL_HD friend Wrench operator*(double s, const Wrench& a) { return {s * a.linear, s * a.angular}; }
};

} // namespace pl
