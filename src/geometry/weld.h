#pragma once

#include "pliant/mesh.h"

namespace pl {

/// Merges vertices that differ by no more than single-precision rounding, and drops what is then unused, collapsed
/// or repeated. Renumbers `triangles` and returns the vertices that they now refer to.
std::vector<Vec3> weld(const std::vector<Vec3>& vertices, std::vector<Triangle>& triangles);

} // namespace pl
