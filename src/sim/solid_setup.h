// From a scene to what the finite element solver needs, with the checks that depend on the meshes.
#pragma once

#include "coupling/surface_mesh.h"
#include "fem/setup.h"
#include "pliant/exec/executor.h"
#include "pliant/simulation.h"
#include "sim/grading.h"

namespace pl {

/// Which of the scene's parts belong to one solid.
struct SolidParts {
    std::vector<std::size_t> supports, loads, probes;
};

struct SolidPlan {
    fem::Settings settings;
    std::vector<fem::BodySetup> bodies;
    std::vector<SolidParts> parts;
    std::vector<coupling::SurfaceMesh> surface_meshes; ///< None if contact is off.
    /// Where each collider's shape is put before the first time step. Its motion in `settings` goes on from there.
    std::vector<Placement> collider_starts;
    std::vector<double> thicknesses;
    std::vector<std::vector<bool>> near_singularities; ///< Of each body.
    std::size_t elements = 0, nodes = 0, memory = 0;
    std::vector<std::string> warnings;
    FieldMeans field_means;
};

/// Throws InputError, before it meshes anything if the scene is too large.
SolidPlan plan_solids(const Scene& scene, Executor& executor);

} // namespace pl
