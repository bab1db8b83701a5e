// From a scene to what the system of dynamics is made of: all its bodies but those of particles.
#pragma once

#include "sim/tie_setup.h"

namespace pl {

struct DynamicsPlan {
    dynamics::Settings settings;
    /// Where each collider's shape is put before the first time step, and its motion from there.
    std::vector<Placement> collider_starts;
    std::vector<Motion> collider_motions;
    SolidPlan solids;
    RigidPlan rigid;
    std::vector<PlannedTie> ties;
    std::vector<std::string> warnings;

    /// The times at which a time step must end.
    std::vector<double> key_times() const;
};

/// Throws InputError, before it meshes anything if the scene is too large.
DynamicsPlan plan_dynamics(const Scene& scene, Executor& executor);

} // namespace pl
