#pragma once

#include "pliant/scene.h"

namespace pl {

/// All that is doubtful about a scene and can be told without its meshes or particles.
std::vector<std::string> scene_warnings(const Scene& scene);

} // namespace pl
