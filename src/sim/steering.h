// The motions and loads that a program has given to a simulation's parts, in place of the scene's.
#pragma once

#include "fem/setup.h"
#include "pliant/scene.h"

#include <map>

namespace pl {

inline fem::LoadCurves curves_of(const LoadDef& load) {
    return {load.pressure, load.traction, load.force, load.torque};
}

/// The maps are keyed by each part's index in the scene.
struct Steering {
    std::map<std::size_t, Motion> colliders, supports;
    std::map<std::size_t, fem::LoadCurves> loads;
    std::map<std::size_t, Drive> drives;
    std::map<std::size_t, Keyed<Vec3>> thrusts; ///< Accelerations of bodies, each with two keys.

    /// Of all of them.
    std::vector<double> key_times() const;

    const Motion& motion_of_collider(const Scene& scene, std::size_t collider) const {
        const auto own = colliders.find(collider);
        return own != colliders.end() ? own->second : scene.colliders()[collider].motion;
    }
};

} // namespace pl
