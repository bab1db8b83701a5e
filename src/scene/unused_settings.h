#pragma once

#include "pliant/scene.h"

namespace pl {

/// A warning for each setting of the scene that has no effect on its results, with the reason. A setting that is at its
/// default value gets none. Those that can only be judged from a mesh are found when the mesh is made.
std::vector<std::string> warnings_of_unused_settings(const Scene& scene);

} // namespace pl
