#pragma once

#include "pliant/base/integers.h"
#include "pliant/mesh.h"

namespace pl {

/// Merges vertices that differ by no more than single-precision rounding, and drops what is then unused, collapsed
/// or repeated. Renumbers `triangles` and returns the vertices that they now refer to.
std::vector<Vec3> weld(const std::vector<Vec3>& vertices, std::vector<Triangle>& triangles,
                       std::vector<std::string>& warnings);

/// For each point, the index of the target at its position, by the tolerance of `weld`. It is max_items if there is no
/// such target, or more than one. The targets must be finite.
std::vector<Index> match_points(std::span<const Vec3> points, std::span<const Vec3> targets);

} // namespace pl
