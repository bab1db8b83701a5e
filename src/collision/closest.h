// The closest points of a vertex and a triangle, and of two edges.
#pragma once

#include "pliant/math.h"

namespace pl::collision {

/// Two primitives: a vertex and a triangle, or two edges. The first `split` points belong to the first primitive.
struct Quad {
    Vec3 points[4];
    int split;

    PL_HD Quad toward(const Quad& end, double share) const {
        Quad between = *this;
        for (int k = 0; k < 4; ++k) {
            between.points[k] += share * (end.points[k] - points[k]);
        }
        return between;
    }
};

/// The gradient of the distance with respect to point k is weights[k] times the normal.
struct Closest {
    double weights[4]; ///< They sum to 1 on the first primitive, and to -1 on the second.
    Vec3 away;         ///< From the second primitive's closest point to the first's.

    PL_HD double distance() const { return length(away); }
    /// Zero where the two intersect.
    PL_HD Vec3 normal() const { return dot(away, away) > 0 ? normalized(away) : Vec3{}; }
};

namespace closest_steps {

PL_HD double clamped_ratio(double part, double whole) {
    return part <= 0 ? 0 : part >= whole ? 1 : part / whole;
}

/// Removes the component along the edge. In a short difference of long vectors, that component is mostly rounding
/// error.
PL_HD Vec3 across(const Vec3& vector, const Vec3& edge, double share) {
    return share > 0 && share < 1 ? vector - (dot(vector, edge) / dot(edge, edge)) * edge : vector;
}

PL_HD Closest to_rim(const Vec3 (&x)[4]) {
    const auto to_edge = [&](const Vec3& from, const Vec3& to, double& share) {
        share = clamped_ratio(dot(x[0] - from, to - from), dot(to - from, to - from));
        return across(share < 1 ? x[0] - from - share * (to - from) : x[0] - to, to - from, share);
    };
    double s = 0, t = 0, u = 0;
    const Vec3 first = to_edge(x[1], x[2], s), second = to_edge(x[2], x[3], t), third = to_edge(x[3], x[1], u);
    if (dot(first, first) <= min(dot(second, second), dot(third, third))) {
        return {{1, s - 1, -s, 0}, first};
    }
    return dot(second, second) <= dot(third, third) ? Closest{{1, 0, t - 1, -t}, second}
                                                    : Closest{{1, -u, 0, u - 1}, third};
}

PL_HD Closest to_triangle(const Vec3 (&x)[4]) {
    const Vec3 ab = x[2] - x[1], ac = x[3] - x[1], out = x[0] - x[1], normal = cross(ab, ac);
    const double whole = dot(normal, normal), square = dot(ab, ab) * dot(ac, ac);
    const double b = dot(cross(out, ac), normal), c = dot(cross(ab, out), normal);
    if (!(b > 0 && c > 0 && b + c < whole && whole > 1e-26 * square)) {
        return to_rim(x);
    }
    // A sliver's normal is inexact, so the height above it is measured from the nearest point of its edges. In a still
    // thinner one the barycentric weights are useless too, and those of that point are used.
    Closest found = whole > 1e-6 * square ? Closest{{}, out} : to_rim(x);
    found.away = (dot(found.away, normal) / whole) * normal;
    return whole > 1e-16 * square ? Closest{{1, (b + c) / whole - 1, -b / whole, -c / whole}, found.away} : found;
}

/// Cross products avoid the cancellation that the usual dot products suffer when the edges are nearly parallel.
PL_HD Closest between_edges(const Vec3 (&x)[4]) {
    const Vec3 a = x[1] - x[0], b = x[3] - x[2], start = x[0] - x[2], normal = cross(a, b);
    double s = clamped_ratio(dot(cross(b, start), normal), dot(normal, normal));
    const double t = clamped_ratio(dot(start + s * a, b), dot(b, b));
    s = clamped_ratio(dot(t * b - start, a), dot(a, a));
    Vec3 away = across(across(start + s * a - t * b, a, s), b, t);
    if (s > 0 && s < 1 && t > 0 && t < 1 && dot(normal, normal) > 1e-12 * dot(a, a) * dot(b, b)) {
        away = (dot(away, normal) / dot(normal, normal)) * normal;
    }
    return {{1 - s, s, t - 1, -t}, away};
}

} // namespace closest_steps

PL_HD Closest closest_of(const Quad& quad) {
    return quad.split == 1 ? closest_steps::to_triangle(quad.points) : closest_steps::between_edges(quad.points);
}

} // namespace pl::collision
