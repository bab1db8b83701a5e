#pragma once

#include "pliant/mesh.h"

#include <span>

namespace pl {

/// Winds the triangles of a welded surface so that they face away from the solid. A shell that lies wholly inside an
/// odd number of others is a cavity. Returns whether the surface is closed.
bool orient(std::span<const Vec3> vertices, std::vector<Triangle>& triangles);

} // namespace pl
