// The scene's ties that have particles on either side. Each is a support that moves with a proxy surface.
#pragma once

#include "sim/particle_setup.h"

namespace pl {

/// After the supports. `proxy_bodies` has the body of each of the setup's proxy surfaces. Throws InputError.
void add_particle_ties(const Scene& scene, std::span<const BodyId> proxy_bodies, ParticlePlan& plan);

} // namespace pl
