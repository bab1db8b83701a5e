// The union of shells that cross each other or themselves. Its solid is where the winding number is positive.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/tetrahedra.h"

namespace pl {

/// Faces that are nearer than this share of the surface's size touch. It allows for coordinates in single precision.
constexpr double touch_tolerance = 1e-6;

/// By how much the signed volume of a closed, oriented surface exceeds that of its solid, to about 1e-7 of the volume.
/// It is exactly 0 if no shells cross.
double overlap_volume(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

/// A convex part of a triangle, wound like it.
struct Fragment {
    Index triangle;
    std::vector<Vec3> corners;
};

/// The boundary of the solid, without what is buried in it or touches another face. Empty if that is the whole surface.
std::vector<Fragment> exposed_fragments(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

} // namespace pl
