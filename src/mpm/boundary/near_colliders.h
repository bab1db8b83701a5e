// Lists the colliders that each bin's particles might touch before the next sort. Most bins have none, and skip
// contact.
#pragma once

#include "mpm/boundary/colliders.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Fills the lists that a BoundaryView calls `first_near` and `near`.
void list_near_colliders(const GridView& grid, const BoundaryView& view, Buffer<Index>& first_near, Buffer<Index>& near,
                         Scratch& scratch);

} // namespace pl::mpm
