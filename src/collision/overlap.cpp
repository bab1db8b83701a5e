#include "collision/overlap.h"

#include "pliant/base/function_ref.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace pl::collision {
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
        points_.push_back(facet.center() - (depth > 0 && area != Vec3{}
                                                ? min(depth, 0.1 * sqrt(length(area))) * normalized(area)
                                                : Vec3{}));
        bounds_ = bounds_.with(facet.a).with(facet.b).with(facet.c);
    }

    const Bounds& bounds() const { return bounds_; }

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

/// Bodies are swept along x, so that only those whose bounds meet there are compared.
void find_enclosed(const Setup& setup, const CollisionMeshView& mesh, std::span<const Vec3> positions,
                   FunctionRef<void(const Overlap&)> found) {
    std::vector<PartSurface> surfaces(setup.parts.size());
    for (const Triangle& triangle : setup.triangles) {
        const Index part = setup.vertices[triangle[0]].part;
        surfaces[part].add(triangle, positions, part < setup.bodies ? setup.gap / 4 : 0);
    }
    std::set<std::uint64_t> tied;
    for (const auto& [vertex, part] : setup.tied) {
        tied.insert(key_of_parts(setup.vertices[vertex].part, part));
    }
    const auto compare = [&](Index body, Index other) {
        if (!mesh.may_touch(body, other) || tied.contains(key_of_parts(body, other))) {
            return;
        }
        std::optional<Vec3> point = surfaces[other].point_inside(surfaces[body], setup.parts[other], positions);
        if (point = point ? point : surfaces[body].point_inside(surfaces[other], setup.parts[body], positions); point) {
            found({body, other, *point});
        }
    };
    std::vector<Index> order(setup.bodies);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index body) { return surfaces[body].bounds().min.x; });
    for (Index i = 0; i < setup.bodies; ++i) {
        for (Index k = i + 1;
             k < setup.bodies && surfaces[order[k]].bounds().min.x <= surfaces[order[i]].bounds().max.x; ++k) {
            compare(min(order[i], order[k]), max(order[i], order[k]));
        }
        for (Index collider = setup.bodies; collider < surfaces.size(); ++collider) {
            compare(order[i], collider);
        }
    }
}

/// A point where two faces cross. Either may be a sphere.
std::optional<Vec3> crossing_of(const Setup& setup, const Triangle& a, const Triangle& b,
                                std::span<const Vec3> positions) {
    const double radius = setup.vertices[a[0]].radius + setup.vertices[b[0]].radius;
    if (radius > 0) {
        const bool is_b = setup.vertices[b[0]].radius > 0;
        const Vec3 center = positions[is_b ? b[0] : a[0]],
                   nearest = closest_point(facet_of(positions, is_b ? a : b), center);
        return length(nearest - center) <= radius ? std::optional(nearest) : std::nullopt;
    }
    const std::optional<Vec3> point = edge_crossing(a, b, positions, setup.gap);
    return point ? point : edge_crossing(b, a, positions, setup.gap);
}

std::optional<Overlap> find_analytic_overlap(const CollisionMeshView& mesh, std::span<const Vec3> positions) {
    for (Index w = 0; w < mesh.analytic_count; ++w) {
        const Index part = mesh.analytic_colliders[w].part;
        for (Index v = 0; v < mesh.body_vertices; ++v) {
            if (mesh.distance_to(w, positions[v], mesh.parts[part].now).value - mesh.vertices[v].radius <
                    -mesh.gap / 2 &&
                mesh.may_touch(mesh.vertices[v].part, part)) {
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
    std::set<std::uint64_t> seen;
    const auto note = [&](const Overlap& overlap) {
        const Index assembly = setup.parts[overlap.body].assembly;
        if (!seen.insert(key_of_parts(overlap.body, overlap.other)).second) {
            return;
        }
        if (overlap.body == overlap.other) {
            start.self_intersections.push_back(overlap);
        } else if (assembly != 0 && assembly == setup.parts[overlap.other].assembly) {
            start.ignored.push_back(overlap);
        } else if (!start.overlap) {
            start.overlap = overlap;
        }
    };
    for (const FacePair& pair : near) {
        const Triangle &a = setup.triangles[min(pair[0], pair[1])], &b = setup.triangles[max(pair[0], pair[1])];
        const Index body = setup.vertices[a[0]].part, other = setup.vertices[b[0]].part;
        const bool is_tied = std::ranges::any_of(a, [&](Index v) { return mesh.is_tied(v, other); }) ||
                             std::ranges::any_of(b, [&](Index v) { return mesh.is_tied(v, body); });
        if (const std::optional<Vec3> point = is_tied ? std::nullopt : crossing_of(setup, a, b, positions)) {
            note({body, other, *point});
        }
    }
    find_enclosed(setup, mesh, positions, note);
    return start;
}

} // namespace pl::collision
