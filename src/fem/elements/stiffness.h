// An element's stiffness matrix, in 3x3 blocks between its nodes.
#pragma once

#include "fem/elements/element_data.h"

namespace pl::fem {

/// A Gauss point's tangent without its unit, in double precision or in lanes of that.
template <class T>
struct WideTangent {
    T entries[packed(9, 0)];

    /// The flux when a shape function with these slopes moves along an axis.
    PL_HD Matrix3<T> flux(const Vec3& slopes, int axis) const {
        Matrix3<T> found;
        PL_UNROLL
        for (int k = 0; k < 9; ++k) {
            found[k / 3][k % 3] = T(slopes.x) * entries[packed(axis, k)] + T(slopes.y) * entries[packed(3 + axis, k)] +
                                  T(slopes.z) * entries[packed(6 + axis, k)];
        }
        return found;
    }
};

/// The stiffness between one node of an element and each of its nodes. `tangent_at(q)` gives a WideTangent.
template <class Basis, class T = double, class TangentAt>
PL_HD std::array<Matrix3<T>, Basis::nodes> stiffness_row(int own, double unit, const TangentAt& tangent_at) {
    Matrix3<T> fluxes[3][Basis::gauss_points];
    for (int q = 0; q < Basis::gauss_points; ++q) {
        const WideTangent<T>& tangent = tangent_at(q);
        const Vec3 slopes = unit * Basis::shape_slopes(own, Basis::gauss_point(q));
        PL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            fluxes[axis][q] = tangent.flux(slopes, axis);
        }
    }
    std::array<Matrix3<T>, Basis::nodes> blocks;
    PL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        Vector3<T> forces[Basis::nodes];
        Basis::spread(fluxes[axis], forces);
        for (int other = 0; other < Basis::nodes; ++other) {
            blocks[other][axis] = forces[other];
        }
    }
    return blocks;
}

/// Writes K + inertia M of one tile of elements, for the CPU.
template <class Basis>
struct StiffnessPass {
    ElementData data;
    double inertia;
    double* to; ///< Indexed by the row's node, the column's node, the entry of their block, and the element.

    template <class E>
    PL_HD void operator()(const E& e) const {
        using Real = typename E::Real;
        constexpr int nodes = Basis::nodes, points = Basis::gauss_points;
        WideTangent<Real> tangents[points];
        for (int q = 0; q < points; ++q) {
            for (int k = 0; k < packed(9, 0); ++k) {
                tangents[q].entries[k] = E::load(e.address(data.tangent, q, points), k);
                if (data.precise) {
                    tangents[q].entries[k] += E::load(e.address(data.tangent_rest, q, points), k);
                }
            }
        }
        const auto tangent_at = [&](int q) -> const WideTangent<Real>& { return tangents[q]; };
        for (int own = 0; own < nodes; ++own) {
            const auto row = stiffness_row<Basis, Real>(own, data.tangent_unit, tangent_at);
            for (int other = 0; other < nodes; ++other) {
                Real mass(0.0);
                if (inertia > 0) {
                    mass = Real(inertia) * E::load(e.address(data.pair_mass, packed(own, other), packed(nodes, 0)));
                }
                E::store(to + std::ptrdiff_t{own * nodes + other} * 9 * cpu_tile + e.slot % cpu_tile,
                         add_diagonal(row[other], mass));
            }
        }
    }
};

} // namespace pl::fem
