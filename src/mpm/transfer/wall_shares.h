// How much of the space around each node is not free for its material to fill.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// Writes, for each node, the share of its weight that is in colliders, in solids and in other velocity fields.
void find_wall_shares(const StepContext& context, float* shares, Scratch& scratch);

} // namespace pl::mpm
