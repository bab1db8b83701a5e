#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// A cell has eight particles and the grid has three velocities for it, so most patterns of pressure among a liquid's
/// particles exert no force, and nothing would ever remove them. This does, when the clock says that it is due: it fits
/// a linear field to the volumes in each cube of two cells. That keeps their sum, and a hydrostatic pressure.
void smooth_liquids(Executor& executor, const StepContext& context);

} // namespace pl::mpm
