// A body's elements, as kernels see them.
#pragma once

#include "geometry/tetrahedron.h"
#include "pliant/field/view.h"

namespace pl::fem {

/// Elements in a tile: a cache line of doubles, or a warp.
constexpr Index cpu_tile = 8, gpu_tile = 32;

PL_HD constexpr int point_count(int order) {
    return order == 1 ? 1 : 4;
}

/// Gauss point q of a quadratic element has the first of these at corner q, and the second at the others.
constexpr double gauss_near = 0.58541019662496845446, gauss_far = 0.13819660112501051518;

/// The place of an entry of a symmetric matrix, of which one triangle is stored.
PL_HD constexpr int packed(int row, int column) {
    return row < column ? column * (column + 1) / 2 + row : row * (row + 1) / 2 + column;
}

/// A node's part of its element's mass, when that is lumped (Hinton, Rock and Zienkiewicz 1976). Sums of rows would
/// give the corners of a quadratic element less than none.
PL_HD constexpr double lumped_share(int order, int node) {
    return order == 1 ? 1.0 / 4 : node < 4 ? 1.0 / 36 : 4.0 / 27;
}

/// Each element has `count` items in some subfield. The k-th items of a tile of elements make a tile there.
PL_HD constexpr Index item_of(Index slot, Index k, Index count, Index tile) {
    return (slot / tile * count + k) * tile + slot % tile;
}

/// The derivative of a point's flux by the slopes of the displacement: symmetric, 9 by 9. Single precision halves the
/// memory that a product reads. The forces are exact, so it serves Newton's method for all but very slender bodies.
using Tangent = std::array<float, packed(9, 0)>;

/// A PlasticState for each Gauss point.
struct PlasticHistory {
    View<Mat3> undo;
    View<double> plastic_strain, volume;
};

/// Slopes are derivatives along the three reference coordinates, one in each row. Flux is their partner in work: row a
/// is the weight times P times the gradient of coordinate a.
struct ElementData {
    int order = 1;
    Index tile = 0;
    double tangent_unit = 1;
    bool precise = false;
    bool plastic = false, unsymmetric = false; ///< Whether any of its laws is.

    // For each element:
    View<double> mass;
    View<double>
        laplacian_bound;       ///< Times a stiffness and a node's lumped share, it bounds how stiffly the node is held.
    View<double> energy;       ///< Viscosity's potential included. NaN if the material cannot take its shape.
    View<double> least_volume; ///< The least J.
    View<double> stiffness;    ///< The greatest of its points', when last gauged.

    // For each link of an element to one of its nodes:
    View<Index> node;
    View<Vec3> share; ///< What the element adds to the node. Elements write these, and then nodes sum them.

    // For each Gauss point:
    View<Mat3> to_reference;   ///< Row a is the gradient of reference coordinate a.
    View<double> weight;       ///< The rest volume that it stands for.
    View<Mat3> strain;         ///< H = F - I
    View<Mat3> tangent_strain; ///< H, where the tangent was taken.
    View<Tangent> tangent;
    View<Tangent> tangent_rest; ///< What rounding took from that. It is kept only if `precise`.
    View<Tangent> tangent_skew; ///< If `unsymmetric`, what is added below the diagonal, and taken away above it.
    PlasticHistory history, next_history; ///< After the last step, and as the last forces would leave it.
    View<Mat3> measure, earlier_measure;  ///< Viscosity's strain, after the last step and the one before.

    /// For each pair of an element's nodes, packed.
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
