#pragma once

#include "pliant/mesh.h"

#include <span>

namespace pl {

constexpr std::size_t max_polygon_corners = 10'000;

/// Appends triangles that cover a polygon, which may be concave or somewhat bent.
void triangulate(std::span<const Vec3> vertices, std::span<const std::uint32_t> corners,
                 std::vector<Triangle>& triangles);

} // namespace pl
