// A block of cubes cut into tetrahedra, from which boxes, balls and cylinders are mapped.
#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

/// How many cells of at most `size` cover a length. A ratio that is whole but for rounding counts as whole.
double cells_along(double length, double size);

/// Six elements in each unit cube, around one of its diagonals, with nodes at whole coordinates from 0 to `cells`.
/// Along the first `round_axes` axes the diagonals point away from the middle, so that no element is flattened when
/// the block's edges are rounded off. Along the rest they alternate, so that the mesh has no preferred direction.
Tetrahedra grid_of(const Vec3& cells, int round_axes);

/// Takes each cube about the origin to the sphere that touches its faces, with even steps becoming even angles.
Vec3 rounded(const Vec3& point);

/// The outer faces whose corners all have this coordinate.
MeshSet faces_at(const Tetrahedra& mesh, const MeshSet& surface, std::string name, int axis, double coordinate);

/// The set `surface`: every outer face, anticlockwise from outside.
MeshSet surface_of(const Tetrahedra& mesh);

} // namespace pl
