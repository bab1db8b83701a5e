// The geometry of one triangle.
#pragma once

#include "pliant/math.h"

namespace pl {

struct Facet {
    Vec3 a, b, c;

    /// Along the normal, as long as the area.
    PL_HD Vec3 area_vector() const { return 0.5 * cross(b - a, c - a); }
    PL_HD Vec3 center() const { return (a + b + c) / 3; }

    /// The signed volume of the tetrahedron with `apex`: positive if the facet faces away from it.
    PL_HD double volume_from(const Vec3& apex) const { return dot(a - apex, area_vector()) / 3; }
};

PL_HD Vec3 closest_on_segment(const Vec3& a, const Vec3& b, const Vec3& point) {
    const double along = dot(point - a, b - a), whole = dot(b - a, b - a);
    return along <= 0 ? a : along >= whole ? b : a + (along / whole) * (b - a);
}

PL_HD Vec3 closest_point(const Facet& facet, const Vec3& point) {
    const auto& [a, b, c] = facet;
    const Vec3 normal = facet.area_vector();
    if (dot(cross(b - a, point - a), normal) > 0 && dot(cross(c - b, point - b), normal) > 0 &&
        dot(cross(a - c, point - c), normal) > 0) {
        return point - (dot(point - a, normal) / dot(normal, normal)) * normal;
    }
    const auto nearer = [&](const Vec3& p, const Vec3& q) {
        return dot(point - p, point - p) <= dot(point - q, point - q) ? p : q;
    };
    return nearer(nearer(closest_on_segment(a, b, point), closest_on_segment(b, c, point)),
                  closest_on_segment(c, a, point));
}

/// Positive from behind the facet (Van Oosterom and Strackee 1983).
PL_HD double solid_angle(const Facet& facet, const Vec3& point) {
    const Vec3 a = facet.a - point, b = facet.b - point, c = facet.c - point;
    const double la = length(a), lb = length(b), lc = length(c);
    return 2 * std::atan2(dot(a, cross(b, c)), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
}

} // namespace pl
