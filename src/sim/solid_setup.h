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
    std::vector<BodyId> ids;
    std::vector<fem::BodySetup> bodies;
    std::vector<SolidParts> parts;
    std::vector<coupling::SurfaceMesh> surface_meshes; ///< None if contact is off.
    std::vector<double> thicknesses, slowest_periods;
    std::vector<std::vector<bool>> near_singularities; ///< Of each body.
    std::size_t elements = 0, nodes = 0, memory = 0;
    FieldMeans field_means;
};

bool yields(const SolidDef& def);

/// It sets the times in `settings` that follow from the speed of waves. Throws InputError, before it meshes anything if
/// the scene is too large.
SolidPlan plan_solids(const Scene& scene, fem::Settings& settings, Executor& executor,
                      std::vector<std::string>& warnings);

/// With inertia, a support's nodes cannot jump at time 0. So its initial displacement is ramped up over `duration`.
void ramp_supports_from_rest(const Scene& scene, double duration, SolidPlan& plan, std::vector<std::string>& warnings);

} // namespace pl
