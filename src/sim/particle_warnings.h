#pragma once

#include "sim/particle_limits.h"

namespace pl {

/// The warnings that depend on a scene's particles and grid.
std::vector<std::string> particle_warnings(const Scene& scene, const mpm::Setup& setup,
                                           std::span<const PlacedBody> bodies, Scratch& scratch);

} // namespace pl
