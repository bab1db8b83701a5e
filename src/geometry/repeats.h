#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

/// Keeps one of each set of triangles on the same three vertices. Two that face each other count once too, as in a
/// two-sided model, unless they bound nothing: then both go. That is a wall inside the solid, or a sheet outside it,
/// which brings a warning.
void drop_repeats(std::span<const Vec3> vertices, std::vector<Triangle>& triangles, std::vector<std::string>& warnings);

} // namespace pl
