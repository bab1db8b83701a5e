// Which triangles meet at each edge of a surface.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/tetrahedra.h"

#include <algorithm>

namespace pl {

/// One triangle's use of the edge between two vertices.
struct EdgeUse {
    Index low, high, triangle;
    bool ascending;
};

/// The uses of one edge are next to each other.
std::vector<EdgeUse> edge_uses(std::span<const Triangle> triangles);

/// Calls visit(uses) with all the uses of each edge.
template <class Visit>
void for_each_edge(const std::vector<EdgeUse>& uses, Visit visit) {
    for (auto first = uses.begin(), last = first; first != uses.end(); first = last) {
        last = std::find_if(first, uses.end(),
                            [&](const EdgeUse& use) { return use.low != first->low || use.high != first->high; });
        visit(std::span<const EdgeUse>(first, last));
    }
}

} // namespace pl
