// A collider starts where its motion has it at time 0, wherever its shape was drawn.
#pragma once

#include "pliant/simulation.h"

namespace pl {

Placement placement_at_start(const Motion& motion);

/// The part of a motion that is left once the collider has been put at `start`.
Motion motion_from(const Placement& start, const Motion& motion);

/// The same collider in the same place at every time, with its shape put at `start`.
ColliderDef placed_at(const Placement& start, ColliderDef collider);

} // namespace pl
