// Labels the particles that are near a thin collider with material beyond it, or near another part of their own body.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Labels hold until material has gone this many cells.
constexpr double side_life = 0.5;

struct FoundSides {
    bool any;    ///< Whether any particle has one.
    bool expire; ///< Whether they must be found again within side_life, and not only at the next sort.
};

/// Sets each particle's Side, from the grid that they were last sorted into.
FoundSides find_sides(const StepContext& context, std::span<const Body> bodies, Index particle_count, bool had_sides,
                      Scratch& scratch);

} // namespace pl::mpm
