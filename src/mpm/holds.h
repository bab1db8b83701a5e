#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// Applies Coulomb's law at each constrained node, and sums the colliders' impulses.
void apply_constraints(Executor& executor, const StepContext& context);

/// Goes before that, if there are proxy surfaces.
void load_proxies(Executor& executor, const StepContext& context);

} // namespace pl::mpm
