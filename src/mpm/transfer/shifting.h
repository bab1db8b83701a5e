// Particle shifting (Baumgarten and Kamrin 2023).
//
// A particle knows its volume only from the velocity gradients that it has seen. The grid misses part of those, so in
// material that is stirred, particles end up closer together or further apart than their volumes say. The masses on the
// grid show that, and particles are moved down its slope. Their velocities and stresses stay as they are. That evens
// out a few cells. A liquid also swells by what is left over, and its pressure then carries that to the free surface.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// When a run of steps has just ended. A particle moves in proportion to how far it has been sheared in the last
/// `duration`, unless it is of a liquid under pressure. So soil at rest, and a jet in flight, are left alone.
void shift_particles(const StepContext& context, double duration, Scratch& scratch);

} // namespace pl::mpm
