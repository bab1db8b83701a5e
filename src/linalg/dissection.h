// Nested dissection (George 1973): a fill-reducing elimination order, from recursive bisection of the mesh.
#pragma once

#include "base/lists.h"
#include "pliant/math.h"

namespace pl::linalg {

/// A front: the nodes that are eliminated together, and the later nodes that their elimination couples.
struct Front {
    std::vector<Index> ranks; ///< Ascending. Those of the eliminated nodes come first, and are consecutive.
    Index own = 0;
    std::vector<Index> children;
};

struct Dissection {
    /// A clique is a set of nodes that are all coupled, such as an element's. Every node must be in one.
    Dissection(const Lists& cliques, std::span<const Vec3> points);

    std::vector<Front> fronts;     ///< Each after its children.
    std::vector<Index> nodes;      ///< In the order of elimination.
    std::vector<Index> ranks;      ///< Each node's position in that order.
    std::vector<Index> owners;     ///< The front that eliminates each node.
    double flops = 0, entries = 0; ///< Of the factor, with three unknowns at a node.
};

} // namespace pl::linalg
