// Which walls the particles of each bin might touch before the next sort. Most bins have none, and pay nothing.
#pragma once

#include "mpm/walls.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Fills the lists that a WallsView calls `first_near` and `near`.
void list_near_walls(const GridView& grid, const WallsView& view, Buffer<Index>& first_near, Buffer<Index>& near,
                     Scratch& scratch);

/// Then fills its `held_blocks` and `holds_of_block`, and returns its `held_count`.
Index list_held_blocks(const GridView& grid, const WallsView& view, Buffer<Index>& held_blocks,
                       Buffer<Index>& holds_of_block, Scratch& scratch);

} // namespace pl::mpm
