#pragma once

#include "io/json/value.h"
#include "pliant/scene.h"

namespace pl {

/// Adds a warning to the scene for each key of its file that has no effect, where the Scene alone could not tell: it
/// does not know the materials that no body uses, nor which keys were given at their default values.
void warn_of_unused_keys(const Value& root, Scene& scene);

/// Likewise for the seed, in a scene that is read to be run once.
void warn_of_unused_seed(const Value& root, Scene& scene);

} // namespace pl
