// Lists the colliders that each bin's particles might touch before the next sort. Most bins have none, and skip
// contact.
#pragma once

#include "mpm/colliders.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Fills the lists that a BoundaryView calls `first_near` and `near`.
void list_near_colliders(const GridView& grid, const BoundaryView& view, Buffer<Index>& first_near, Buffer<Index>& near,
                         Scratch& scratch);

/// Then fills its `constrained_blocks` and `constraints_of_block`, and returns its `constrained_count`.
Index list_constrained_blocks(const GridView& grid, const BoundaryView& view, Buffer<Index>& constrained_blocks,
                              Buffer<Index>& constraints_of_block, Scratch& scratch);

} // namespace pl::mpm
