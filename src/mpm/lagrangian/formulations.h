// Chooses the particles that are Lagrangian: see lagrangian_forces.h. These are for when a run of steps has just ended.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Whether a particle in tension is stretched too far for the grid or, if `releases`, an elastic one has come back.
bool needs_formulations(const StepContext& context, Index particle_count, bool releases, Scratch& scratch);

/// Makes such particles Lagrangian, with those that nearly are, lets those that have come back go, and marks the
/// neighbours.
void choose_formulations(const StepContext& context, Index particle_count, Scratch& scratch);

/// Whether much of a body has torn.
bool has_torn(const Particles& particles, const Body& body, Scratch& scratch);

} // namespace pl::mpm
