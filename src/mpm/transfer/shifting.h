// Particle shifting (Baumgarten and Kamrin 2023).
//
// A particle knows its volume only from the velocity gradients that it has seen. The grid misses part of those, so in
// material that is stirred, particles end up closer together or further apart than their volumes say. The masses on the
// grid show that, and particles are moved down its slope. Their velocities and stresses stay as they are.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// When a run of steps has just ended. A particle moves in proportion to how far it has been sheared in the last
/// `duration`, unless it is of a liquid under pressure. So soil at rest, and a jet in flight, are left alone.
void shift_particles(Executor& executor, const StepContext& context, double duration);

} // namespace pl::mpm
