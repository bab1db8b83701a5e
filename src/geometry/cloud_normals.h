#pragma once

#include "pliant/math.h"

#include <span>
#include <vector>

namespace pl {

/// For points that fill a volume at this spacing: the outward normal of each that is at its surface, and zero for the
/// others. A point is at the surface if its neighbours lie to one side of it.
std::vector<Vec3> cloud_normals(std::span<const Vec3> points, double spacing);

} // namespace pl
