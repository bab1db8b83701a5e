#include "base/disjoint_sets.h"
#include "geometry/polygon.h"
#include "io/mesh/surface_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace pl {
namespace {

using Polygon = std::span<const std::uint32_t>;
using Fronts = std::map<const std::uint32_t*, Polygon>; ///< By where the corners of its back are stored.

/// A two-sided surface lists each polygon twice. The two sides might be split along different diagonals, and cancel.
/// Returns nothing for any other surface.
Fronts pair_sides(std::span<const Polygon> polygons) {
    const auto is_like_first = [&](Polygon polygon) { return std::ranges::is_permutation(polygon, polygons[0]); };
    if (std::ranges::count_if(polygons, is_like_first) != 2) {
        return {};
    }
    std::map<std::set<std::uint32_t>, Polygon> seen;
    Fronts fronts;
    for (const Polygon polygon : polygons) {
        if (const auto [first, is_new] = seen.try_emplace(std::set(polygon.begin(), polygon.end()), polygon); !is_new) {
            fronts[polygon.data()] = first->second;
        }
    }
    return 2 * fronts.size() == polygons.size() ? fronts : Fronts{};
}

bool is_closed(const Fronts& fronts) {
    std::map<std::pair<Index, Index>, int> uses;
    for (const auto& [back, front] : fronts) {
        for (std::size_t i = 0; i < front.size(); ++i) {
            ++uses[std::minmax(front[i], front[(i + 1) % front.size()])];
        }
    }
    return std::ranges::all_of(uses, [](const auto& edge) { return edge.second % 2 == 0; });
}

/// Of the closed, two-sided parts of a model. A part is the polygons that are joined by their vertices.
Fronts pair_sides_of_parts(std::span<const Polygon> polygons, std::size_t vertex_count) {
    DisjointSets joined(vertex_count);
    for (const Polygon polygon : polygons) {
        std::ranges::for_each(polygon, [&](Index corner) { joined.join(polygon[0], corner); });
    }
    std::map<Index, std::vector<Polygon>> parts;
    for (const Polygon polygon : polygons) {
        parts[joined.find(polygon[0])].push_back(polygon);
    }
    Fronts fronts;
    for (const auto& [first, part] : parts) {
        if (Fronts own = pair_sides(part); is_closed(own)) {
            fronts.merge(own);
        }
    }
    return fronts;
}

/// Gives `back` the triangles of `front`, in its own winding.
void triangulate_like(std::span<const Vec3> vertices, Polygon front, Polygon back, std::vector<Triangle>& triangles) {
    const std::size_t first = triangles.size();
    triangulate(vertices, front, triangles);
    const std::size_t at = std::ranges::find(back, front[0]) - back.begin();
    if (back[(at + 1) % back.size()] != front[1]) {
        std::ranges::for_each(std::span(triangles).subspan(first), [](Triangle& t) { std::swap(t[1], t[2]); });
    }
}

} // namespace

std::string Polygons::close() {
    const std::size_t count = corners.size() - (ends.empty() ? 0 : ends.back());
    ends.push_back(corners.size());
    return count >= 3 && count <= max_polygon_corners
               ? ""
               : fmt::format("a face needs from 3 to {} corners; this one has {}", max_polygon_corners, count);
}

Mesh Polygons::to_mesh() const {
    std::vector<Polygon> polygons;
    polygons.reserve(ends.size());
    for (std::size_t begin = 0; const std::size_t end : ends) {
        polygons.push_back(std::span(corners).subspan(begin, end - begin));
        begin = end;
    }
    Fronts fronts;
    if (corners.size() > 3 * ends.size()) {
        const Fronts of_whole = pair_sides(polygons);
        std::erase_if(polygons, [&](Polygon polygon) { return of_whole.contains(polygon.data()); });
        fronts = pair_sides_of_parts(polygons, vertices.size()); // Mesh decides which of these bound a solid.
    }
    std::vector<Triangle> triangles;
    for (const Polygon polygon : polygons) {
        if (const auto front = fronts.find(polygon.data()); front != fronts.end()) {
            triangulate_like(vertices, front->second, polygon, triangles);
        } else {
            triangulate(vertices, polygon, triangles);
        }
    }
    return {vertices, std::move(triangles)};
}

} // namespace pl
