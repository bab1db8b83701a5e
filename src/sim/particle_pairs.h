// The scene's contact pairs that have particles on either side.
#pragma once

#include "sim/particle_setup.h"

namespace pl {

/// `proxy_bodies` has the body of each of the setup's proxy surfaces. Throws InputError.
void add_contact_pairs(const Scene& scene, std::span<const BodyId> proxy_bodies, ParticlePlan& plan);

/// Whether it is a body of particles or an emitter.
bool is_particles(const Scene& scene, BodyId body);

} // namespace pl
