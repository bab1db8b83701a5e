// The geometry of one tetrahedron of a mesh, linear or quadratic.
#pragma once

#include "geometry/basis/basis.h"

namespace pl {

/// A vector at each node of one element: its position, say.
struct ElementVectors {
    int order = 1;
    std::array<Vec3, Tet10::nodes> at_node{};

    Vec3 value(const Barycentric& at) const {
        return visit_basis(basis_of(order), [&]<class Basis>(Basis) { return interpolate<Basis>(at_node.data(), at); });
    }

    /// Row a is the derivative along reference coordinate a.
    Mat3 slopes(const Barycentric& at) const {
        return visit_basis(basis_of(order), [&]<class Basis>(Basis) { return Basis::slopes(at_node.data(), at); });
    }
};

/// The volume of the element whose nodes are at these positions.
inline double volume_of(const ElementVectors& positions) {
    return visit_basis(basis_of(positions.order),
                       [&]<class Basis>(Basis) { return Basis::volume(positions.at_node.data()); });
}

/// MeshQuality's measure, of the straight element whose edges from its first corner are the rows of `edges`.
PL_HD double mean_ratio(const Mat3& edges) {
    const Mat3 others{edges.y - edges.x, edges.z - edges.y, edges.x - edges.z};
    const double squares = dot(edges, edges) + dot(others, others), side = std::cbrt(determinant(edges) / 2);
    return squares > 0 ? 12 * side * abs(side) / squares : 0;
}

} // namespace pl
