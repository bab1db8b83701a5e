// From a scene's joints to the constraints between its rigid bodies, and to where those start.
#pragma once

#include "constraints/joints.h"
#include "geometry/affine.h"
#include "pliant/scene.h"

namespace pl {

/// The scene's unit of a joint's position, in the solver's.
inline double unit_of(const JointDef& def) {
    return def.type == JointType::hinge || def.type == JointType::ball ? std::numbers::pi / 180 : 1;
}

/// In the solver's units.
Drive converted(Drive drive, const JointDef& def);

/// What joints make of the rigid bodies. Each list has an entry for each of those.
struct Mechanisms {
    /// Bodies that fixed joints connect have one group, which is 0 if they are fixed to the world.
    std::vector<Index> groups{};
    /// Bodies that any joints connect have one assembly, which is 0 for a body that has no joint.
    std::vector<Index> assemblies{};
    std::vector<double> masses{}; ///< Of all that moves in its assembly.
    /// The bodies that are joined, or fixed to two that are. They do not touch.
    std::vector<std::pair<Index, Index>> neighbours{};
};

struct JointPlan {
    std::vector<constraints::JointSetup> joints;
    /// From where each body is drawn to where it starts: a joint starts within its limits, and where its drive has it.
    std::vector<Affine> starts;
    Mechanisms mechanisms;
};

/// The bodies are as they are drawn. Throws InputError.
JointPlan plan_joints(const Scene& scene, std::span<const JointDef> joints, std::span<const rigid::BodySetup> bodies,
                      bool has_inertia);

} // namespace pl
