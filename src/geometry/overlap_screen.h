#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

/// A quick test of a closed, oriented surface, by a lattice of parallel rays that meet it about 65,000 times. It is
/// false if no ray finds a winding number other than 0 or 1, nor two facets within `gap` that face each other. So it
/// misses only an overlap that passes between the rays.
bool rays_find_overlap(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double gap);

} // namespace pl
