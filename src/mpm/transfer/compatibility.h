// Keeps the strains of an elastic solid compatible with the positions of its particles.
//
// Each particle integrates its deformation gradient from the grid's velocities, which miss what happens between the
// particles of a cell. At large strains the two drift apart: rubber would be too soft, creep, and keep a set. But two
// particles that began as neighbours have x' - x = (F + F') (X' - X) / 2, which is exact for a quadratic map, even at
// a surface. Each particle's F and x are fitted to that by least squares.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// When a run of steps has just ended, `duration` after the last call. Returns whether it has moved any particle.
bool restore_compatibility(const StepContext& context, Index particle_count, double duration, Scratch& scratch);

} // namespace pl::mpm
