// Robots from URDF files: see docs/robots.md.
#pragma once

#include "pliant/scene.h"

#include <filesystem>
#include <map>
#include <string>

namespace pl {

struct RobotDef {
    std::string name{};
    std::filesystem::path file{};
    /// By the joints' names in the file. One that has no `max_force` gets its joint's `effort`.
    std::map<std::string, Drive> drives{};
    Rotation rotate{}; ///< It is rotated, then translated.
    Vec3 translate{};
    bool floating = false; ///< If not, the root link is fixed to the world.
};

/// Adds a rigid body for each link and a joint for each joint, named ROBOT/NAME, with every joint at position zero.
/// Throws InputError, and then changes nothing.
void add_robot(Scene& scene, const RobotDef& def);

} // namespace pl
