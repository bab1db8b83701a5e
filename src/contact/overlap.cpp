#include "contact/overlap.h"

#include <algorithm>

namespace pl::contact {
namespace {

/// Where an edge of one face passes through the other. A crossing that rounding could have caused is ignored.
std::optional<Vec3> edge_crossing(const Triangle& own, const Triangle& other, std::span<const Vec3> positions,
                                  double gap) {
    const auto [a, b, c] = facet_of(positions, other);
    const Vec3 normal = cross(b - a, c - a);
    const double least = 1e-6 * gap * length(normal);
    for (int k = 0; k < 3; ++k) {
        const Index from = own[k], to = own[(k + 1) % 3];
        const double before = dot(normal, positions[from] - a), after = dot(normal, positions[to] - a);
        if (min(before, after) >= -least || max(before, after) <= least || std::ranges::count(other, from) > 0 ||
            std::ranges::count(other, to) > 0) {
            continue;
        }
        const Vec3 point = positions[from] + (before / (before - after)) * (positions[to] - positions[from]);
        if (length(closest_point({a, b, c}, point) - point) < 1e-6 * gap) {
            return point;
        }
    }
    return {};
}

/// The surface of one part, and sample points just inside it.
class PartSurface {
public:
    void add(const Triangle& triangle, std::span<const Vec3> positions, double depth) {
        const Facet facet = facet_of(positions, triangle);
        const Vec3 area = facet.area_vector();
        triangles_.push_back(triangle);
        points_.push_back(facet.center() -
                          (depth > 0 ? min(depth, 0.1 * sqrt(length(area))) * normalized(area) : Vec3{}));
        bounds_ = bounds_.with(facet.a).with(facet.b).with(facet.c);
    }

    /// One of the other part's sample points that is inside this part, if there is one.
    std::optional<Vec3> point_inside(const PartSurface& other, const PartSetup& part, std::span<const Vec3> positions) {
        const Vec3 common = min(bounds_.max, other.bounds_.max) - max(bounds_.min, other.bounds_.min);
        if (triangles_.empty() || !part.closed || (!part.inside_out && min(common.x, min(common.y, common.z)) < 0)) {
            return {};
        }
        if (!tree_) {
            tree_.emplace(positions, triangles_);
        }
        for (const Vec3& point : other.points_) {
            const bool within = bounds_.squared_distance(point) == 0 && abs(tree_->view().winding_number(point)) > 0.5;
            if (within != part.inside_out) {
                return point;
            }
        }
        return {};
    }

private:
    std::vector<Triangle> triangles_;
    std::vector<Vec3> points_;
    Bounds bounds_;
    std::optional<FacetTree> tree_;
};

std::optional<Overlap> find_enclosed(const Setup& setup, std::span<const Vec3> positions) {
    std::vector<PartSurface> surfaces(setup.parts.size());
    for (const Triangle& triangle : setup.triangles) {
        const Index part = setup.vertices[triangle[0]].part;
        surfaces[part].add(triangle, positions, part < setup.bodies ? setup.gap / 4 : 0);
    }
    for (Index body = 0; body < setup.bodies; ++body) {
        for (Index other = body + 1; other < surfaces.size(); ++other) {
            std::optional<Vec3> point = surfaces[other].point_inside(surfaces[body], setup.parts[other], positions);
            if (point = point ? point : surfaces[body].point_inside(surfaces[other], setup.parts[body], positions);
                point) {
                return Overlap{body, other, *point};
            }
        }
    }
    return {};
}

std::optional<Overlap> find_analytic_overlap(const CollisionMeshView& mesh, std::span<const Vec3> positions) {
    for (Index w = 0; w < mesh.analytic_count; ++w) {
        const Index part = mesh.analytic_colliders[w].part;
        for (Index v = 0; v < mesh.body_vertices; ++v) {
            if (mesh.distance_to(w, positions[v], mesh.parts[part].now).value < -mesh.gap / 2) {
                return Overlap{mesh.vertices[v].part, part, positions[v]};
            }
        }
    }
    return {};
}

} // namespace

InitialOverlaps find_overlaps(const Setup& setup, const CollisionMeshView& mesh, std::span<const Vec3> positions,
                              std::span<const FacePair> near) {
    InitialOverlaps start{find_analytic_overlap(mesh, positions), {}};
    std::vector<bool> self_intersects(setup.bodies);
    for (const FacePair& pair : near) {
        const Triangle &a = setup.triangles[min(pair[0], pair[1])], &b = setup.triangles[max(pair[0], pair[1])];
        const Index body = setup.vertices[a[0]].part, other = setup.vertices[b[0]].part;
        std::optional<Vec3> point = edge_crossing(a, b, positions, setup.gap);
        if (const double radius = setup.parts[other].radius; radius > 0) {
            const Vec3 nearest = closest_point(facet_of(positions, a), positions[b[0]]);
            point = length(nearest - positions[b[0]]) <= radius ? std::optional(nearest) : std::nullopt;
        } else if (!point) {
            point = edge_crossing(b, a, positions, setup.gap);
        }
        if (point && body != other && !start.overlap) {
            start.overlap = {body, other, *point};
        } else if (point && body == other && !self_intersects[body]) {
            self_intersects[body] = true;
            start.self_intersections.push_back({body, body, *point});
        }
    }
    start.overlap = start.overlap ? start.overlap : find_enclosed(setup, positions);
    return start;
}

} // namespace pl::contact
