// The motions and loads that a program has given to a simulation's parts, in place of the scene's.
#pragma once

#include "pliant/scene.h"

#include <map>

namespace pl {

/// The maps are keyed by each part's index in the scene.
struct Steering {
    struct Load {
        Keyed<double> pressure;
        Keyed<Vec3> traction;
    };

    std::map<std::size_t, Motion> colliders, supports;
    std::map<std::size_t, Load> loads;
    std::map<std::size_t, Keyed<Vec3>> thrusts; ///< Accelerations of bodies, each with two keys.

    /// Of all of them.
    std::vector<double> key_times() const;

    const Motion& motion_of_collider(const Scene& scene, std::size_t collider) const {
        const auto own = colliders.find(collider);
        return own != colliders.end() ? own->second : scene.colliders()[collider].motion;
    }
};

} // namespace pl
