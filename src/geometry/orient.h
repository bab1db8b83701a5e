#pragma once

#include "pliant/mesh.h"

#include <span>

namespace pl {

/// Winds the triangles of a welded surface so that they face away from the solid. nesting.h says which shells are
/// cavities. Returns whether the surface is closed.
bool orient(std::span<const Vec3> vertices, std::vector<Triangle>& triangles, std::vector<std::string>& warnings);

/// The same for a surface that is consistently wound, by the rule that stored runs of format version 1 were made with:
/// a shell is a cavity if an odd number of others cover it, together or alone.
bool orient_as_in_version_1(std::span<const Vec3> vertices, std::vector<Triangle>& triangles);

} // namespace pl
