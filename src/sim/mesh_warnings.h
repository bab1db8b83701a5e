#pragma once

#include "pliant/scene.h"

namespace pl {

/// What was left out of the scene's meshes, and of the sets that its supports and loads select.
std::vector<std::string> warnings_of_meshes(const Scene& scene);

} // namespace pl
