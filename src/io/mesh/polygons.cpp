#include "geometry/polygon.h"
#include "io/mesh/surface_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// A two-sided model lists each polygon twice. The two sides might be split along different diagonals, and cancel.
void keep_one_side(std::vector<std::span<const std::uint32_t>>& polygons) {
    const auto is_like_first = [&](const auto& polygon) { return std::ranges::is_permutation(polygon, polygons[0]); };
    if (std::ranges::count_if(polygons, is_like_first) != 2) {
        return;
    }
    std::set<std::set<std::uint32_t>> seen;
    std::vector<std::span<const std::uint32_t>> firsts;
    std::ranges::copy_if(polygons, std::back_inserter(firsts),
                         [&](const auto& polygon) { return seen.emplace(polygon.begin(), polygon.end()).second; });
    if (2 * firsts.size() == polygons.size()) {
        polygons = std::move(firsts);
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
    std::vector<std::span<const std::uint32_t>> polygons;
    polygons.reserve(ends.size());
    for (std::size_t begin = 0; const std::size_t end : ends) {
        polygons.push_back(std::span(corners).subspan(begin, end - begin));
        begin = end;
    }
    if (corners.size() > 3 * ends.size()) {
        keep_one_side(polygons);
    }
    std::vector<Triangle> triangles;
    for (const std::span<const std::uint32_t> polygon : polygons) {
        triangulate(vertices, polygon, triangles);
    }
    return {vertices, std::move(triangles)};
}

} // namespace pl
