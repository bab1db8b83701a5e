#pragma once

#include "base/lists.h"

#include <array>

namespace pl::collision {

/// A collider has no frame, and is max_items here.
using FramePair = std::array<Index, 2>;

/// Lists the pairs by colour. Those of one colour share no frame, so the order among them does not matter.
Lists colour_pairs(std::span<const FramePair> pairs, Index frame_count);

} // namespace pl::collision
