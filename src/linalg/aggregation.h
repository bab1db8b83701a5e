#pragma once

#include "base/lists.h"
#include "pliant/math.h"

namespace pl::linalg {

struct Aggregates {
    Index count = 0;
    std::vector<Index> of_node; ///< max_items for a node that is connected to no other.
};

/// Groups the nodes of a matrix into small, strongly connected aggregates (Vanek, Mandel and Brezina 1996). A node has
/// `rows_per_node` rows of blocks, of which only the first is read.
Aggregates aggregate(const Lists& pattern, std::span<const Mat3> blocks, Index rows_per_node);

} // namespace pl::linalg
