// The geometry and shape functions of one tetrahedron, linear or quadratic. A point in it is four barycentric
// coordinates; the last three are its reference coordinates.
#pragma once

#include "pliant/math.h"

#include <array>

namespace pl {

using Barycentric = std::array<double, 4>;

PL_HD constexpr int node_count(int order) {
    return order == 1 ? 4 : 10;
}

/// The node between corners a and b of a quadratic element, or the corner itself if they are the same.
PL_HD constexpr int node_between(int a, int b) {
    const int low = a < b ? a : b, high = a + b - low;
    return a == b ? a : high == 3 ? 7 + low : high - low == 2 ? 6 : 4 + low;
}

/// The inverse of that, with the lower corner first.
PL_HD constexpr std::array<int, 2> corners_beside(int node) {
    return node < 4    ? std::array{node, node}
           : node == 6 ? std::array{0, 2}
           : node < 7  ? std::array{node - 4, node - 3}
                       : std::array{node - 7, 3};
}

/// The corners of the face that lies opposite a corner, anticlockwise from outside.
PL_HD constexpr std::array<int, 3> face_corners(int opposite) {
    const int a = (opposite + 1) % 4, b = (opposite + 2) % 4, c = (opposite + 3) % 4;
    return opposite % 2 == 0 ? std::array{a, b, c} : std::array{a, c, b};
}

/// The shape function of each node at a point.
PL_HD std::array<double, 10> shape_values(int order, const Barycentric& at) {
    std::array<double, 10> values{};
    for (int a = 0; a < 4; ++a) {
        values[a] = order == 1 ? at[a] : at[a] * (2 * at[a] - 1);
        for (int b = 0; order == 2 && b < a; ++b) {
            values[node_between(a, b)] = 4 * at[a] * at[b];
        }
    }
    return values;
}

/// A vector at each node of one element: its position, say.
struct ElementVectors {
    int order = 1;
    std::array<Vec3, 10> at_node{};

    PL_HD Vec3 value(const Barycentric& at) const {
        const std::array<double, 10> weights = shape_values(order, at);
        Vec3 sum;
        for (int n = 0; n < node_count(order); ++n) {
            sum += weights[n] * at_node[n];
        }
        return sum;
    }

    /// Row a is the derivative along reference coordinate a.
    PL_HD Mat3 slopes(const Barycentric& at) const {
        const Vec3 base = partial(0, at);
        return {partial(1, at) - base, partial(2, at) - base, partial(3, at) - base};
    }

private:
    /// Along one barycentric coordinate. Values are taken from the first node's, so that a far origin costs no digits.
    PL_HD Vec3 partial(int a, const Barycentric& at) const {
        if (order == 1) {
            return at_node[a] - at_node[0];
        }
        Vec3 sum = at_node[0] - at_node[a];
        for (int b = 0; b < 4; ++b) {
            sum += 4 * at[b] * (at_node[node_between(a, b)] - at_node[0]);
        }
        return sum;
    }
};

struct QuadraturePoint {
    Barycentric at;
    double weight; ///< A rule's weights add up to 1/6, the volume of the reference element.
};

constexpr int fine_rule_size = 14;

/// The 14 points that integrate every polynomial up to degree 5 (Walkington 2000): enough for volume and mass.
PL_HD QuadraturePoint fine_rule(int point) {
    if (point < 8) {
        const double near = point < 4 ? 0.31088591926330060980 : 0.092735250310891226402;
        QuadraturePoint found{{near, near, near, near}, point < 4 ? 0.018781320953002641800 : 0.012248840519393658257};
        found.at[point % 4] = 1 - 3 * near;
        return found;
    }
    constexpr double near = 0.045503704125649649492, far = 0.5 - near;
    const double pair = point < 11 ? near : far, rest = 0.5 - pair;
    QuadraturePoint found{{pair, rest, rest, rest}, 0.0070910034628469110730};
    found.at[1 + (point - 8) % 3] = pair;
    return found;
}

/// The volume of the element whose nodes are at these positions.
PL_HD double volume_of(const ElementVectors& positions) {
    if (positions.order == 1) {
        return determinant(positions.slopes({})) / 6;
    }
    double volume = 0;
    for (int point = 0; point < fine_rule_size; ++point) {
        const QuadraturePoint sample = fine_rule(point);
        volume += sample.weight * determinant(positions.slopes(sample.at));
    }
    return volume;
}

/// MeshQuality's measure, of the straight element whose edges from its first corner are the rows of `edges`.
PL_HD double mean_ratio(const Mat3& edges) {
    const Mat3 others{edges.y - edges.x, edges.z - edges.y, edges.x - edges.z};
    const double squares = dot(edges, edges) + dot(others, others), side = std::cbrt(determinant(edges) / 2);
    return squares > 0 ? 12 * side * abs(side) / squares : 0;
}

} // namespace pl
