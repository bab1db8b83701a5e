#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/robot.h"

namespace pl {

/// As the public `add_robot`, for a caller that keeps the meshes that it has read. An error may leave a part of the
/// robot in the scene.
void add_robot(Scene& scene, const RobotDef& def, FunctionRef<Mesh(const std::filesystem::path&)> mesh_in);

} // namespace pl
