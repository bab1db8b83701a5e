// Finds the lines on a surface that a mesh must follow.
#pragma once

#include "geometry/meshing/stitch.h"

namespace pl {

/// From one corner to the next, or round a loop and back to its first point. The tip of a cone is one point alone.
using Crease = std::vector<Vec3>;

/// The sharp edges of a closed surface, and the borders of its wide flat faces. The unit of length is one element.
std::vector<Crease> creases_of(const ClosedSurface& surface);

/// In radians.
inline double angle_between(const Vec3& a, const Vec3& b) {
    return std::atan2(length(cross(a, b)), dot(a, b));
}

} // namespace pl
