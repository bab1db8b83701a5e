// The 27 nodes around a particle, and their quadratic B-spline weights.
#pragma once

#include "mpm/grid/blocks.h"

namespace pl::mpm {

/// The quadratic B-spline's weight for node 0, 1 or 2 of a stencil, at `fraction` (0.5 to 1.5) from node 0.
template <class T>
PL_HD T spline_weight(int node, const T& fraction) {
    T from_peak = fraction - T(1.5F - 0.5F * static_cast<float>(node));
    return T(node == 1 ? 0.75F : 0.0F) + T(node == 1 ? -1.0F : 0.5F) * from_peak * from_peak;
}

template <class T>
struct Stencil {
    Vector3<T> first;    ///< Its first node in the tile, as whole numbers from 0 to 5.
    Vector3<T> fraction; ///< From there to the particle.

    /// The time-step control keeps particles within their tiles. The clamp is for those that have failed, and may be
    /// NaN.
    PL_HD static Stencil around(const Vector3<T>& place) {
        const auto clamped = [](const T& x) {
            return select((x >= T(0.0F)) & (x <= T(float{tile_side - 3})), x, T(0.0F));
        };
        Vector3<T> low = floor(place - splat(T(0.5F)));
        Vector3<T> node{clamped(low.x), clamped(low.y), clamped(low.z)};
        return {node, place - node};
    }

    PL_HD T tile_index() const { return (first.x * T(float{tile_side}) + first.y) * T(float{tile_side}) + first.z; }
};

/// The weighted sum of a stencil's nodes, and the same with each node times its x, y and z in the stencil.
template <class Channels>
struct Moments {
    Channels sum, x, y, z;
};

/// Sums three neighbours along an axis.
template <class Channels>
struct Line {
    Channels sum, moment;

    template <class Source>
    PL_HD Line(const Source& source, int axis, const Channels& a, const Channels& b, const Channels& c) {
        const Channels far = source.weight(axis, 2) * c, upper = source.weight(axis, 1) * b + far;
        sum = source.weight(axis, 0) * a + upper;
        moment = upper + far;
    }
};

/// The moments of the nine nodes from the nth on.
template <class Channels, class Source>
PL_HD Moments<Channels> gather_sheet(const Source& source, int n) {
    Line<Channels> a(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    n += tile_side;
    Line<Channels> b(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    n += tile_side;
    Line<Channels> c(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    Line<Channels> y(source, 1, a.sum, b.sum, c.sum), z(source, 1, a.moment, b.moment, c.moment);
    return {y.sum, Channels{}, y.moment, z.sum};
}

/// `source.node(n)` is n places after the stencil's first node in the tile, and `source.weight(axis, node)` gives the
/// nine weights. Summing one axis at a time takes half the work of the plain loop.
template <class Channels, class Source>
PL_HD Moments<Channels> gather_moments(const Source& source) {
    constexpr int sheet = tile_side * tile_side;
    Moments<Channels> a = gather_sheet<Channels>(source, 0), b = gather_sheet<Channels>(source, sheet),
                      c = gather_sheet<Channels>(source, 2 * sheet);
    Line<Channels> x(source, 0, a.sum, b.sum, c.sum), y(source, 0, a.y, b.y, c.y), z(source, 0, a.z, b.z, c.z);
    return {x.sum, x.moment, y.sum, z.sum};
}

/// A stencil's nodes where they are in the grid's blocks, for the kernels that have no copy of a bin's tile.
struct NodesInBlocks {
    const Node* nodes;
    const Index* blocks; ///< As in a Bin.
    Cell first;
    Vec3f fraction;

    PL_HD std::size_t index(int n) const {
        return GridView::node_index(
            blocks, first + Cell{n / (tile_side * tile_side), n / tile_side % tile_side, n % tile_side});
    }
    PL_HD Node node(int n) const { return nodes[index(n)]; }
    PL_HD float weight(int axis, int node) const { return spline_weight(node, fraction[axis]); }
};

PL_HD Moments<Node> gather_blocks(const Node* nodes, const Index* blocks, const Stencil<float>& stencil) {
    return gather_moments<Node>(NodesInBlocks{nodes, blocks, cast<std::int32_t>(stencil.first), stencil.fraction});
}

/// With quadratic weights, APIC's inertia tensor D is 1/4 times the identity, which gives the factor of 4.
template <class T>
PL_HD Matrix3<T> gradient_of(const Moments<Vector3<T>>& moments, const Stencil<T>& stencil) {
    return T(4.0F) * (transpose(Matrix3<T>{moments.x, moments.y, moments.z}) - outer(moments.sum, stencil.fraction));
}

PL_HD Mat3f gradient_of(const Moments<Node>& moments, const Stencil<float>& stencil) {
    return gradient_of(Moments<Vec3f>{moments.sum.xyz, moments.x.xyz, moments.y.xyz, moments.z.xyz}, stencil);
}

} // namespace pl::mpm
