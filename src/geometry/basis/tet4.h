// The linear tetrahedron. Its comments say what every basis has. "Slopes" are derivatives with respect to the three
// reference coordinates, one in each row.
#pragma once

#include "geometry/basis/reference_tetrahedron.h"

namespace pl {

/// From its reference element, a basis has its `corners`, which are its first nodes, and a `fine_rule` for its mass.
struct Tet4 : ReferenceTetrahedron {
    using Linear = Tet4; ///< The basis on its corners alone.
    static constexpr int order = 1, nodes = 4, gauss_points = 1, vtk_type = 10;
    static constexpr double nodes_in_mesh = 0.25; ///< For each element of a large one, roughly.

    /// The corners that a node lies midway between. For a corner, both are the corner itself.
    PL_HD static constexpr std::array<int, 2> corners_beside(int node) { return {node, node}; }

    /// A face's nodes, in the order of geometry/element_face.h.
    PL_HD static constexpr std::array<int, 3> face_nodes(int face) { return face_corners(face); }

    /// The shape function of each node.
    PL_HD static std::array<double, nodes> shape_values(const Barycentric& at) { return at; }

    PL_HD static Vec3 shape_slopes(int node, const Barycentric& /*at*/) {
        return node == 0 ? splat(-1.0) : Vec3{node == 1 ? 1.0 : 0, node == 2 ? 1.0 : 0, node == 3 ? 1.0 : 0};
    }

    /// Of the field that has the values `u` at the nodes. A far origin must cost no digits.
    PL_HD static Mat3 slopes(const Vec3* u, const Barycentric& /*at*/) {
        return {u[1] - u[0], u[2] - u[0], u[3] - u[0]};
    }

    PL_HD static Barycentric gauss_point(int /*q*/) { return {0.25, 0.25, 0.25, 0.25}; }

    /// A Gauss point's share of the volume, from the Jacobian determinant there.
    PL_HD static double gauss_weight(int /*q*/, double jacobian) { return jacobian / 6; }

    /// A node's fraction of the lumped mass.
    PL_HD static constexpr double lumped_share(int /*node*/) { return 1.0 / 4; }

    /// From values at the nodes to their slopes at all the Gauss points, for the hot loops.
    template <class T>
    PL_HD static void differentiate(const Vector3<T>* u, Matrix3<T>* at_points) {
        at_points[0] = {u[1] - u[0], u[2] - u[0], u[3] - u[0]};
    }

    /// The transpose of `differentiate`.
    template <class T>
    PL_HD static void spread(const Matrix3<T>* at_points, Vector3<T>* to) {
        to[0] = -(at_points[0].x + at_points[0].y + at_points[0].z);
        to[1] = at_points[0].x;
        to[2] = at_points[0].y;
        to[3] = at_points[0].z;
    }

    /// From values at the Gauss points to a corner.
    template <class T>
    PL_HD static T extrapolate(const T* at_points, int /*corner*/) {
        return at_points[0];
    }

    PL_HD static double volume(const Vec3* positions) { return determinant(slopes(positions, {})) / 6; }

    /// The mean over the reference element of square(field), which is a quadratic form.
    template <class T, class Square>
    PL_HD static auto mean_square(const T* at_nodes, const Square& square) {
        T sum{};
        decltype(square(sum)) squares{};
        for (int n = 0; n < nodes; ++n) {
            sum = sum + at_nodes[n];
            squares += square(at_nodes[n]);
        }
        return (squares + square(sum)) / 20.0;
    }
};

} // namespace pl
