// Labels the particles that are near a thin collider with material beyond it, or near another part of their own body.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Labels hold until material has gone this many cells.
constexpr double side_life = 0.5;

/// Sets each particle's Side, from the grid that they were last sorted into. Returns whether any has one.
bool find_sides(const StepContext& context, Index particle_count, bool had_sides, bool has_solids, Scratch& scratch);

} // namespace pl::mpm
