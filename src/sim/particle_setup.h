// From a scene to what the MPM solver needs, with the checks that depend on the grid.
#pragma once

#include "mpm/solver.h"
#include "pliant/scene.h"
#include "sim/grading.h"
#include "sim/particle_limits.h"

namespace pl {

struct ParticlePlan {
    mpm::Setup setup;
    std::vector<Index> starts{0}; ///< Of the grades of each of the scene's particle bodies, among the setup's bodies.
    FieldMeans field_means;
    std::vector<mpm::Tracer> tracers; ///< One for each probe of a particle body, not yet bound to particles.
    std::vector<std::size_t> supports, ties, loads; ///< Those of the scene's that act on particles.
    std::vector<double> load_areas;                 ///< For each of the scene's loads.
    std::vector<PlacedBody> shapes;                 ///< Initial stresses refer to these.
    std::size_t memory = 0;
    std::vector<std::string> warnings;
};

/// The shapes are the scene's, placed. Throws InputError, before it allocates if the scene is too large.
ParticlePlan plan_particles(const Scene& scene, std::span<const PlacedShape> colliders,
                            std::span<const PlacedShape> sinks, Scratch& scratch);

} // namespace pl
