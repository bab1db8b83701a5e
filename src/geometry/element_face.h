// The geometry and shape functions of one face of a tetrahedron, linear or quadratic. A point on it is three
// barycentric coordinates, and its nodes are in the order of ElementFace::nodes.
#pragma once

#include "pliant/math.h"

#include <array>

namespace pl {

constexpr int face_rule_size = 6;

/// The six points that integrate degree 4 (Dunavant 1985), which is exact for pressure on a curved face.
PL_HD Vec3 face_point(int point) {
    const double near = point < 3 ? 0.44594849091596488632 : 0.091576213509770743460;
    Vec3 at = splat(near);
    at[point % 3] = 1 - 2 * near;
    return at;
}

/// A weight for each of those points.
using FaceWeights = std::array<double, face_rule_size>;

/// They add up to 1/2, the area of the reference face.
constexpr FaceWeights whole_face{0.11169079483900573285,  0.11169079483900573285,  0.11169079483900573285,
                                 0.054975871827660933819, 0.054975871827660933819, 0.054975871827660933819};

PL_HD std::array<double, 6> face_shape_values(int order, const Vec3& at) {
    std::array<double, 6> values{};
    for (int a = 0; a < 3; ++a) {
        values[a] = order == 1 ? at[a] : at[a] * (2 * at[a] - 1);
        values[3 + a] = order == 1 ? 0 : 4 * at[a] * at[(a + 1) % 3];
    }
    return values;
}

/// A vector at each node of a face.
struct FaceVectors {
    Vec3 at_node[6];

    PL_HD Vec3 value(int order, const Vec3& at) const {
        const std::array<double, 6> weights = face_shape_values(order, at);
        Vec3 sum;
        for (int n = 0; n < 3 * order; ++n) {
            sum += weights[n] * at_node[n];
        }
        return sum;
    }

    /// The derivatives along the face's two coordinates, in x and y.
    PL_HD Mat3 slopes(int order, const Vec3& at) const {
        Mat3 partials{at_node[0], at_node[1], at_node[2]};
        for (int a = 0; order == 2 && a < 3; ++a) {
            const int next = (a + 1) % 3, last = (a + 2) % 3;
            partials[a] =
                (4 * at[a] - 1) * at_node[a] + 4 * at[next] * at_node[3 + a] + 4 * at[last] * at_node[3 + last];
        }
        return {partials.y - partials.x, partials.z - partials.x, {}};
    }

    /// Of positions: the outward normal, times the area for a unit of reference area.
    PL_HD Vec3 area_vector(int order, const Vec3& at) const {
        const Mat3 sides = slopes(order, at);
        return cross(sides.x, sides.y);
    }
};

} // namespace pl
