// The view of a body's elements that kernels use.
#pragma once

#include "geometry/basis/basis.h"
#include "pliant/field/view.h"

namespace pl::fem {

/// Elements in a tile: a cache line of doubles, or a warp.
constexpr Index cpu_tile = 8, gpu_tile = 32;

/// The index of an entry of a symmetric matrix, of which one triangle is stored.
PL_HD constexpr int packed(int row, int column) {
    return row < column ? column * (column + 1) / 2 + row : row * (row + 1) / 2 + column;
}

/// Each element has `count` items in some subfield. The k-th items of a tile of elements make a tile there.
PL_HD constexpr Index item_of(Index slot, Index k, Index count, Index tile) {
    return (slot / tile * count + k) * tile + slot % tile;
}

/// The derivative of a Gauss point's flux with respect to the displacement's slopes (see ElementData): symmetric, 9 by
/// 9. Single precision halves the memory that a product reads. The forces are in double precision, so Newton's method
/// still converges for all but very slender bodies.
using Tangent = std::array<float, packed(9, 0)>;

/// "Slopes" are derivatives with respect to the three reference coordinates, one in each row. "Flux" is their work
/// conjugate: row a is the quadrature weight times P times the gradient of coordinate a.
struct ElementData {
    AnyBasis basis;
    Index tile = 0;
    double tangent_unit = 1;
    bool precise = false;
    bool unsymmetric = false; ///< Whether any of its constitutive models is.

    // For each element:
    View<double> mass;
    /// Times a modulus and a node's lumped share, it bounds the element's stiffness at that node.
    View<double> laplacian_bound;
    View<double> energy;       ///< With the viscous potential. NaN if the deformation is inadmissible.
    View<double> least_volume; ///< The least J.
    View<double> stiffness;    ///< The largest tangent modulus among its Gauss points, when last computed.

    // For each link, which is one node of one element:
    View<Index> node;
    /// On a GPU, the element's contribution to the node. Elements write these, and each node then sums its own.
    View<Vec3> share;
    /// On a CPU, the place in `patch_sums` to which the element adds that. See Patches.
    View<Index> patch_place;
    Vec3* patch_sums = nullptr;

    // For each Gauss point:
    View<Mat3> to_reference;   ///< Row a is the gradient of reference coordinate a.
    View<double> weight;       ///< The quadrature weight: its share of the volume at rest.
    View<Mat3> strain;         ///< H = F - I
    View<Mat3> tangent_strain; ///< H at the last linearisation.
    View<Tangent> tangent;
    View<Tangent> tangent_rest; ///< The rounding error of `tangent`. It is stored only if `precise`.
    View<Tangent> tangent_skew; ///< The skew-symmetric part, below the diagonal. It is stored only if `unsymmetric`.
    View<Mat3> measure, earlier_measure; ///< The viscous strain measure, at the end of the last two steps.

    /// The consistent mass matrix, packed.
    View<double> pair_mass;

    PL_HD Index link(Index slot, int n) const { return item_of(slot, n, node_count(basis), tile); }
    PL_HD Index point(Index slot, int q) const { return item_of(slot, q, point_count(basis), tile); }
    PL_HD Index pair(Index slot, int m, int n) const {
        return item_of(slot, packed(m, n), packed(node_count(basis), 0), tile);
    }

    PL_HD Index slot_of(Index link) const { return link / tile / node_count(basis) * tile + link % tile; }
    PL_HD int place_of(Index link) const { return static_cast<int>(link / tile % node_count(basis)); }

    /// The values of a node entry at one element.
    template <class Basis>
    PL_HD std::array<Vec3, Basis::nodes> gather(Index slot, const View<Vec3>& entry) const {
        std::array<Vec3, Basis::nodes> values;
        for (int n = 0; n < Basis::nodes; ++n) {
            values[n] = entry.load(node.load(link(slot, n)));
        }
        return values;
    }
};

} // namespace pl::fem
