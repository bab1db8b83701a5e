// From a scene's solids and colliders to what contact needs, with the check that none start in each other.
#pragma once

#include "contact/setup.h"
#include "fem/solver.h"
#include "pliant/exec/scratch.h"
#include "sim/solid_setup.h"

namespace pl {

/// Its parts are the solids and then the colliders, and its first vertices are those of the surface meshes. Throws
/// InputError.
contact::Setup plan_contact(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch);

} // namespace pl
