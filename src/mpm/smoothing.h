#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// Removes spurious pressure modes from liquids. A cell has eight particles but only three grid velocities, so most
/// patterns of pressure exert no force and would never decay. When periodic work is due, this replaces the volumes in
/// each cube of two cells by their linear fit, which preserves their sum and a hydrostatic pressure.
void smooth_liquids(Executor& executor, const StepContext& context);

} // namespace pl::mpm
