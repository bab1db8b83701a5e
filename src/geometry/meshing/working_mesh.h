#pragma once

#include "geometry/meshing/delaunay.h"
#include "geometry/meshing/target_surface.h"
#include "geometry/tetrahedron.h"

#include <set>

namespace pl {

/// Its nodes, ascending.
using Edge = std::pair<Index, Index>;

inline Edge edge_between(Index a, Index b) {
    return {min(a, b), max(a, b)};
}

/// A mesh while it is being generated. Some nodes may be unused.
struct WorkingMesh {
    std::vector<Vec3> nodes;
    std::vector<NodeKind> kinds;
    std::set<Edge> creases; ///< The edges that run along the creases of the surface.
    std::vector<Corners> elements;

    Index add_node(const Vec3& point, NodeKind kind) {
        nodes.push_back(point);
        kinds.push_back(kind);
        return static_cast<Index>(nodes.size() - 1);
    }

    Vec3 middle_of(const Edge& edge) const { return 0.5 * (nodes[edge.first] + nodes[edge.second]); }

    /// If the edge is on a crease, the two from its ends to `node` take its place.
    void split_crease(Edge edge, Index node) {
        if (creases.erase(edge) > 0) {
            creases.insert({edge_between(edge.first, node), edge_between(node, edge.second)});
        }
    }
};

/// The face opposite a corner, anticlockwise from outside.
inline Triangle face_of(const Corners& corners, int opposite) {
    const auto [a, b, c] = face_corners(opposite);
    return {corners[a], corners[b], corners[c]};
}

} // namespace pl
