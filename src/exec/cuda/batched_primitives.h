// Scans and sorts as plain loops, which the tasks of a batch share. CUB's would be launches of each task's own.
#pragma once

#include "pliant/exec/scratch.h"

namespace pl::batched_primitives {

/// With more items, one task gives a GPU enough work, and CUB does less.
constexpr Index most_items = 1 << 16;

// As those of an Executor. Only a task of a batch may call them.
void exclusive_sum(Index* values, Index count, Scratch& scratch);
Index select(const std::uint8_t* keep, Index count, Index* kept, Scratch& scratch);
void sort_pairs(std::uint64_t* keys, Index* values, Index count, Scratch& scratch);

} // namespace pl::batched_primitives
