#pragma once

#include "pliant/math.h"

namespace pl {

PL_HD Vec3 greater_of(const Vec3& a, const Vec3& b) {
    return dot(b, b) > dot(a, a) ? b : a;
}

/// The greatest mean force between two samples of an impulse as it adds up.
struct PeakForce {
    Vec3 force;
    Vec3 impulse; ///< At the last sample.
    double time = 0;

    PL_HD void sample(const Vec3& impulse_now, double now) {
        if (now > time) {
            force = greater_of(force, (impulse_now - impulse) / (now - time));
            impulse = impulse_now;
            time = now;
        }
    }

    /// Lists the members that a checkpoint stores.
    template <class Visit>
    void describe(Visit& column) {
        column("force", force);
        column("impulse", impulse);
        column("time", time);
    }
};

} // namespace pl
