// The one kernel behind every copy, gather and change of layout of a subfield.
#pragma once

#include "pliant/exec/executor.h"
#include "pliant/field/view.h"

namespace pl {

/// Item `first + i` of `to` gets `components` numbers from item `sources[i]` of `from`, for each i below `count`.
struct Move {
    Strides to, from;
    std::size_t number_size = 0;
    Index components = 0;
    Index count = 0;
    Index first = 0;
    const Index* sources = nullptr; ///< Null stands for 0, 1, 2, ...
};

/// Writes zeros if `from` has no memory. The two sides must not overlap.
void move_numbers(Executor& executor, const Move& move);

} // namespace pl
