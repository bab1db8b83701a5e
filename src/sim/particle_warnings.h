#pragma once

#include "mpm/solver.h"
#include "pliant/scene.h"

namespace pl {

/// What is doubtful about a scene of particles, though it can be simulated. The shapes are the scene's, placed.
std::vector<std::string> particle_warnings(const Scene& scene, const mpm::Setup& setup,
                                           std::span<const PlacedShape> bodies, std::span<const PlacedShape> colliders,
                                           Scratch& scratch);

} // namespace pl
