// The view of a body's elements that kernels use.
#pragma once

#include "geometry/tetrahedron.h"
#include "pliant/field/view.h"

namespace pl::fem {

/// Elements in a tile: a cache line of doubles, or a warp.
constexpr Index cpu_tile = 8, gpu_tile = 32;

PL_HD constexpr int point_count(int order) {
    return order == 1 ? 1 : 4;
}

/// The barycentric coordinates of a quadratic element's Gauss point q: the first for corner q, the second for the
/// others.
constexpr double gauss_near = 0.58541019662496845446, gauss_far = 0.13819660112501051518;

/// The index of an entry of a symmetric matrix, of which one triangle is stored.
PL_HD constexpr int packed(int row, int column) {
    return row < column ? column * (column + 1) / 2 + row : row * (row + 1) / 2 + column;
}

/// A node's fraction of its element's lumped mass, by diagonal scaling (Hinton, Rock and Zienkiewicz 1976). Row sums
/// would give the corners of a quadratic element a negative mass.
PL_HD constexpr double lumped_share(int order, int node) {
    return order == 1 ? 1.0 / 4 : node < 4 ? 1.0 / 36 : 4.0 / 27;
}

/// Each element has `count` items in some subfield. The k-th items of a tile of elements make a tile there.
PL_HD constexpr Index item_of(Index slot, Index k, Index count, Index tile) {
    return (slot / tile * count + k) * tile + slot % tile;
}

/// The derivative of a Gauss point's flux with respect to the displacement's slopes (see ElementData): symmetric, 9 by
/// 9. Single precision halves the memory that a product reads. The forces are in double precision, so Newton's method
/// still converges for all but very slender bodies.
using Tangent = std::array<float, packed(9, 0)>;

/// A PlasticState for each Gauss point.
struct PlasticHistory {
    View<Mat3> plastic_inverse;
    View<double> plastic_strain, volume;
};

/// "Slopes" are derivatives with respect to the three reference coordinates, one in each row. "Flux" is their work
/// conjugate: row a is the quadrature weight times P times the gradient of coordinate a.
struct ElementData {
    int order = 1;
    Index tile = 0;
    double tangent_unit = 1;
    bool precise = false;
    bool plastic = false, unsymmetric = false; ///< Whether any of its constitutive models is.

    // For each element:
    View<double> mass;
    /// Times a modulus and a node's lumped share, it bounds the element's stiffness at that node.
    View<double> laplacian_bound;
    View<double> energy;       ///< With the viscous potential. NaN if the deformation is inadmissible.
    View<double> least_volume; ///< The least J.
    View<double> stiffness;    ///< The largest tangent modulus among its Gauss points, when last computed.

    // For each link, which is one node of one element:
    View<Index> node;
    /// The element's contribution to the node. Elements write these, and each node then sums its own.
    View<Vec3> share;

    // For each Gauss point:
    View<Mat3> to_reference;   ///< Row a is the gradient of reference coordinate a.
    View<double> weight;       ///< The quadrature weight: its share of the volume at rest.
    View<Mat3> strain;         ///< H = F - I
    View<Mat3> tangent_strain; ///< H at the last linearisation.
    View<Tangent> tangent;
    View<Tangent> tangent_rest; ///< The rounding error of `tangent`. It is stored only if `precise`.
    View<Tangent> tangent_skew; ///< The skew-symmetric part, below the diagonal. It is stored only if `unsymmetric`.
    PlasticHistory history, next_history; ///< At the end of the last step, and at the last evaluation of the forces.
    View<Mat3> measure, earlier_measure;  ///< The viscous strain measure, at the end of the last two steps.

    /// The consistent mass matrix, packed.
    View<double> pair_mass;

    PL_HD Index link(Index slot, int n) const { return item_of(slot, n, node_count(order), tile); }
    PL_HD Index point(Index slot, int q) const { return item_of(slot, q, point_count(order), tile); }
    PL_HD Index pair(Index slot, int m, int n) const {
        return item_of(slot, packed(m, n), packed(node_count(order), 0), tile);
    }

    PL_HD Index slot_of(Index link) const { return link / tile / node_count(order) * tile + link % tile; }
    PL_HD int place_of(Index link) const { return static_cast<int>(link / tile % node_count(order)); }

    PL_HD Barycentric gauss_point(int q) const {
        const double near = order == 1 ? 0.25 : double{gauss_near}, far = order == 1 ? 0.25 : double{gauss_far};
        return {q == 0 ? near : far, q == 1 ? near : far, q == 2 ? near : far, q == 3 ? near : far};
    }

    /// The slopes of node n's shape function at Gauss point q.
    PL_HD Vec3 shape_slopes(int n, int q) const {
        const Barycentric at = gauss_point(q);
        double partials[4];
        for (int a = 0; a < 4; ++a) {
            partials[a] = n != a ? 0 : order == 1 ? 1 : -1;
            for (int b = 0; b < 4; ++b) {
                partials[a] += order == 2 && node_between(a, b) == n ? 4 * at[b] : 0;
            }
        }
        return {partials[1] - partials[0], partials[2] - partials[0], partials[3] - partials[0]};
    }

    /// The values of a node entry at one element.
    PL_HD ElementVectors gather(Index slot, const View<Vec3>& entry) const {
        ElementVectors values{.order = order};
        for (int n = 0; n < node_count(order); ++n) {
            values.at_node[n] = entry.load(node.load(link(slot, n)));
        }
        return values;
    }
};

} // namespace pl::fem
