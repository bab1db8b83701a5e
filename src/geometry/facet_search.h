// Box queries on a FacetTree, on the host.
#pragma once

#include "geometry/facet_tree.h"

namespace pl {

inline Bounds bounds_of(const Facet& facet) {
    return Bounds{}.with(facet.a).with(facet.b).with(facet.c);
}

inline Bounds padded(const Bounds& bounds, double margin) {
    return {bounds.min - splat(margin), bounds.max + splat(margin)};
}

inline bool intersect(const Bounds& a, const Bounds& b) {
    return a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y && a.min.z <= b.max.z &&
           b.min.z <= a.max.z;
}

/// Calls visit(f) for each of `tree.facets` whose bounding box meets `box`, which may be unbounded.
template <class Visit>
void for_each_facet_in(const FacetTree& tree, const Bounds& box, const Visit& visit) {
    for (Index n = 0; n < tree.nodes.size();) {
        const TreeNode& node = tree.nodes[n];
        if (!intersect(node.bounds, box)) {
            n = node.skip;
            continue;
        }
        for (Index f = node.first; f < node.first + node.count; ++f) {
            if (intersect(bounds_of(tree.facets[f]), box)) {
                visit(f);
            }
        }
        ++n;
    }
}

} // namespace pl
