// From a scene to what its rigid bodies and joints are made of.
#pragma once

#include "sim/body_surface.h"
#include "sim/joint_setup.h"

namespace pl {

struct RigidPlan {
    /// If there may be ties, a body's first points are this many corners of a tetrahedron, for those to act on.
    static constexpr Index corner_count = 4;

    std::vector<BodyId> ids;
    rigid::Setup setup;
    /// The scene's joints, and then a fixed one for each tie between two rigid bodies.
    JointPlan joints;
    std::vector<std::size_t> joint_ties;
    std::vector<double> volumes;
    std::vector<BodySurface> surfaces;           ///< Their points are numbered within each body.
    std::vector<std::vector<std::size_t>> loads; ///< The scene's, on each body.
    std::size_t memory = 0;
    double natural_step = HUGE_VAL; ///< A time step that resolves their swinging and falling.
    double driven_steps = 0;        ///< About how many time steps the turning of driven hinges takes, until time.end.
};

/// Throws InputError.
RigidPlan plan_rigid_bodies(const Scene& scene, const dynamics::Settings& settings);

} // namespace pl
