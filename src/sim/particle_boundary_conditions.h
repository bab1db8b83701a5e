// The supports, loads and initial stresses of bodies of particles.
#pragma once

#include "sim/particle_setup.h"

namespace pl {

/// Adds the supports and loads to a plan whose bodies are graded. Throws InputError.
void add_supports_and_loads(const Scene& scene, ParticlePlan& plan);

/// Those of a tie that holds the particles as this support would, and is the plan's next collider.
std::vector<mpm::SurfacePatch> patches_for_tie(const Scene& scene, const SupportDef& def, const ParticlePlan& plan,
                                               const std::string& place);

/// That of one of the scene's particle bodies. It refers to the shapes of all of them. Throws InputError.
mpm::InitialStressField initial_stress_of(const Scene& scene, std::size_t body, std::span<const PlacedBody> bodies);

} // namespace pl
