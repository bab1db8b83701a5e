#pragma once

#include "pliant/mesh.h"

#include <span>

namespace pl {

/// Winds the triangles of a welded surface so that they face away from the solid. nesting.h says which shells are
/// cavities. Returns whether the surface is closed.
bool orient(std::span<const Vec3> vertices, std::vector<Triangle>& triangles);

} // namespace pl
