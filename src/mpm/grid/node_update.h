// The grid update of one node, for both back ends.
#pragma once

#include "mpm/step_control.h"

namespace pl::mpm {

template <class T>
struct NodeMotion {
    Vector3<T> velocity;
    T mass;
};

/// From the momentum and mass scattered to a node, before contact. An empty node gets zero mass and velocity.
template <class T>
PL_HD NodeMotion<T> node_motion(const Vector3<T>& momentum, const T& mass, const PassParameters& pass) {
    const auto kept = [&](const T& value) { return select(mass < T(pass.least_mass), T(0.0F), value); };
    Vector3<T> velocity = momentum / max(mass, T(pass.least_mass)) + cast<T>(pass.gravity_kick);
    return {{kept(velocity.x), kept(velocity.y), kept(velocity.z)}, kept(mass)};
}

/// Its velocity before the forces of the time step, which are part of `momentum`; and in place of its mass, the mean of
/// the dilations.
template <class T>
PL_HD NodeMotion<T> node_start(const Vector3<T>& momentum, const T& mass, const Vector3<T>& impulse, const T& dilation,
                               const PassParameters& pass) {
    T inverse = select(mass < T(pass.least_mass), T(0.0F), T(1.0F) / max(mass, T(pass.least_mass)));
    return {inverse * (momentum - impulse), inverse * dilation};
}

/// Coulomb's law for impulses: removes the approach velocity, and up to `friction` times as much of the sliding
/// velocity.
PL_HD Vec3f slide(const Vec3f& velocity, const Vec3f& normal, float friction) {
    const float approach = -dot(velocity, normal);
    if (approach <= 0) {
        return velocity;
    }
    const Vec3f sliding = velocity + approach * normal;
    const float speed = length(sliding), loss = friction * approach;
    return speed > loss ? (1 - loss / speed) * sliding : Vec3f{};
}

} // namespace pl::mpm
