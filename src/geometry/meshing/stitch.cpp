// Joins fragments into one surface: welds their corners, and splits each edge at the corners that lie along it.
#include "geometry/meshing/stitch.h"

#include "geometry/bounds.h"
#include "geometry/facet_search.h"
#include "geometry/meshing/point_grid.h"

#include <algorithm>

namespace pl {
namespace {

using Loop = std::vector<Index>;

/// The vertices of each fragment. A corner that is not within `tolerance` of one of `vertices` is added to them.
std::vector<Loop> welded_loops(std::span<const Fragment> fragments, double tolerance, std::vector<Vec3>& vertices) {
    const Vec3 origin = vertices[0];
    const auto scaled = [&](const Vec3& point) { return (point - origin) / (8 * tolerance); };
    PointGrid grid;
    for (Index v = 0; v < vertices.size(); ++v) {
        grid.add(scaled(vertices[v]), v);
    }
    std::vector<Loop> loops;
    for (const Fragment& fragment : fragments) {
        Loop& loop = loops.emplace_back();
        for (const Vec3& corner : fragment.corners) {
            Index vertex = grid.find(scaled(corner), 1.0 / 8, [](Index, double) { return true; });
            if (vertex == max_items) {
                vertex = static_cast<Index>(vertices.size());
                grid.add(scaled(vertices.emplace_back(corner)), vertex);
            }
            if (std::ranges::find(loop, vertex) == loop.end()) {
                loop.push_back(vertex);
            }
        }
        loop.resize(loop.size() < 3 ? 0 : loop.size());
    }
    return loops;
}

/// The edges that no loop runs along the other way, in ascending order.
std::vector<std::pair<Index, Index>> unmatched_edges(std::span<const Loop> loops) {
    std::vector<std::pair<Index, Index>> edges, reversed, unmatched;
    for (const Loop& loop : loops) {
        for (std::size_t c = 0; c < loop.size(); ++c) {
            edges.emplace_back(loop[c], loop[(c + 1) % loop.size()]);
            reversed.emplace_back(edges.back().second, edges.back().first);
        }
    }
    std::ranges::sort(edges);
    std::ranges::sort(reversed);
    std::ranges::set_difference(edges, reversed, std::back_inserter(unmatched));
    return unmatched;
}

void split_at_t_junctions(std::vector<Loop>& loops, std::span<const Vec3> vertices, double tolerance) {
    const std::vector<std::pair<Index, Index>> unmatched = unmatched_edges(loops);
    if (unmatched.empty()) {
        return;
    }
    std::vector<Triangle> points; // Each end of those edges, as a facet with no size.
    for (const auto& [from, to] : unmatched) {
        if (points.empty() || points.back()[0] != from) {
            points.push_back({from, from, from});
        }
    }
    const FacetTree tree(vertices, points);
    for (Loop& loop : loops) {
        Loop split;
        for (std::size_t c = 0; c < loop.size(); ++c) {
            const std::pair edge{loop[c], loop[(c + 1) % loop.size()]};
            split.push_back(edge.first);
            if (!std::ranges::binary_search(unmatched, edge)) {
                continue;
            }
            const Vec3 &from = vertices[edge.first], &to = vertices[edge.second];
            const auto along = [&](Index vertex) { return dot(vertices[vertex] - from, to - from); };
            const std::ptrdiff_t first = std::ssize(split);
            for_each_facet_in(tree, padded(Bounds{}.with(from).with(to), tolerance), [&](Index f) {
                const Index vertex = points[tree.order[f]][0];
                if (along(vertex) > 0 && along(vertex) < along(edge.second) &&
                    length(closest_on_segment(from, to, vertices[vertex]) - vertices[vertex]) < tolerance) {
                    split.push_back(vertex);
                }
            });
            std::ranges::sort(split.begin() + first, split.end(), {}, along);
        }
        loop = std::move(split);
    }
}

/// A fan about the loop's centre has no flat triangles, even where corners lie in a line.
void add_fan(const Loop& loop, ClosedSurface& surface) {
    if (loop.size() == 3) {
        surface.triangles.push_back({loop[0], loop[1], loop[2]});
        return;
    }
    const auto hub = static_cast<Index>(surface.vertices.size());
    Vec3 center;
    for (std::size_t c = 0; c < loop.size(); ++c) {
        center += surface.vertices[loop[c]] / static_cast<double>(loop.size());
        surface.triangles.push_back({hub, loop[c], loop[(c + 1) % loop.size()]});
    }
    surface.vertices.push_back(center);
}

} // namespace

ClosedSurface united(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    ClosedSurface surface{{vertices.begin(), vertices.end()}, {}, {}};
    const std::vector<Fragment> fragments = exposed_fragments(vertices, triangles);
    if (fragments.empty()) {
        for (const Triangle& triangle : triangles) {
            surface.triangles.push_back(triangle);
            surface.normals.push_back(facet_of(vertices, triangle).area_vector());
        }
        return surface;
    }
    const double tolerance = 4 * touch_tolerance * max_norm(bounds_of(vertices).size());
    std::vector<Loop> loops = welded_loops(fragments, tolerance, surface.vertices);
    split_at_t_junctions(loops, surface.vertices, tolerance);
    for (std::size_t f = 0; f < fragments.size(); ++f) {
        if (!loops[f].empty()) {
            add_fan(loops[f], surface);
            surface.normals.resize(surface.triangles.size(),
                                   facet_of(vertices, triangles[fragments[f].triangle]).area_vector());
        }
    }
    return surface;
}

} // namespace pl
