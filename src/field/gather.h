// Rearranges the items of a subfield in place. A second copy would double its memory.
#pragma once

#include "field/runs.h"
#include "pliant/exec/scratch.h"

#include <span>

namespace pl {

/// Makes item i what item sources[i] was, for each i below `count`. It borrows no more than 12 bytes an item.
void gather_numbers(std::span<const Numbers> entries, const Index* sources, Index count, Scratch& scratch);

} // namespace pl
