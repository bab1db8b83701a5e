#include "geometry/meshing/target_surface.h"

namespace pl {
namespace {

constexpr double on_surface = 1e-4;
constexpr double narrow_gap = 0.4;
constexpr double allowed_distance = 0.06;
constexpr double allowed_angle = std::numbers::pi / 4;

} // namespace

TargetSurface::TargetSurface(const ClosedSurface& surface)
    : tree_(surface.vertices, surface.triangles), creases_(creases_of(surface)) {
    std::vector<Vec3> points;
    std::vector<Triangle> edges;
    for (const Crease& crease : creases_) {
        const auto first = static_cast<Index>(points.size());
        points.insert(points.end(), crease.begin(), crease.end());
        for (Index p = first + 1; p < points.size(); ++p) {
            edges.push_back({p - 1, p, p});
        }
    }
    if (!edges.empty()) {
        crease_tree_.emplace(points, edges);
    }
}

bool TargetSurface::contains(const Vec3& point) const {
    return tree_.encloses(point) && !is_within(point, on_surface);
}

Vec3 TargetSurface::normal_near(const Vec3& point) const {
    const Vec3 normal = tree_.facets()[tree_.nearest(point, HUGE_VAL).facet].area_vector();
    return normal == Vec3{} ? normal : normalized(normal);
}

std::vector<Vec3> TargetSurface::directions_at(const Vec3& point, NodeKind kind) const {
    if (kind >= NodeKind::crease && crease_tree_) {
        const Facet& edge = crease_tree_->facets()[crease_tree_->nearest(point, HUGE_VAL).facet];
        return {normalized(edge.b - edge.a)};
    }
    std::vector<Vec3> directions{{1, 0, 0},        {0, 1, 0},        {0, 0, 1},       {0.6, 0.6, 0.6},
                                 {0.6, 0.6, -0.6}, {0.6, -0.6, 0.6}, {-0.6, 0.6, 0.6}};
    const Vec3 normal = kind == NodeKind::interior ? Vec3{} : normal_near(point);
    for (Vec3& direction : directions) {
        direction -= dot(direction, normal) * normal;
    }
    return directions;
}

std::optional<Vec3> TargetSurface::across_gap(const Vec3& point, const Vec3& normal) const {
    // A long probe could pass right through a thin wall beyond the gap, so short ones go first.
    for (const double probe : {narrow_gap / 16, narrow_gap / 4, narrow_gap / 2}) {
        const Nearest beyond = tree_.nearest(point + probe * normal, 0.999 * probe);
        if (beyond.facet != max_items &&
            angle_between(-normal, tree_.facets()[beyond.facet].area_vector()) < allowed_angle / 2) {
            return beyond.point;
        }
    }
    return {};
}

Vec3 TargetSurface::project(const Vec3& point, NodeKind kind) const {
    if (kind == NodeKind::interior) {
        return point;
    }
    return (kind != NodeKind::surface && crease_tree_ ? *crease_tree_ : tree_).nearest(point, HUGE_VAL).point;
}

bool TargetSurface::is_close(const Facet& face, double allowed) const {
    const double reach = allowed * allowed_distance;
    const Nearest nearest = tree_.nearest(face.center(), reach);
    return nearest.facet != max_items &&
           angle_between(face.area_vector(), tree_.facets()[nearest.facet].area_vector()) <= allowed * allowed_angle &&
           is_within(0.5 * (face.a + face.b), reach) && is_within(0.5 * (face.b + face.c), reach) &&
           is_within(0.5 * (face.c + face.a), reach);
}

double TargetSurface::deviation(const Facet& face) const {
    const Nearest nearest = tree_.nearest(face.center(), HUGE_VAL);
    double farthest = nearest.distance;
    for (const Vec3& sum : {face.a + face.b, face.b + face.c, face.c + face.a}) {
        farthest = max(farthest, tree_.nearest(0.5 * sum, 1).distance);
    }
    const double angle = angle_between(face.area_vector(), tree_.facets()[nearest.facet].area_vector());
    return max(farthest / allowed_distance, angle / allowed_angle);
}

} // namespace pl
