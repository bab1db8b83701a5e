#pragma once

#include "geometry/shell_union.h"

namespace pl {

/// A closed surface that faces outward.
struct ClosedSurface {
    std::vector<Vec3> vertices; ///< Some may be unused.
    std::vector<Triangle> triangles;
    /// Of each triangle, and of any length. A sliver that was cut from a larger triangle has the normal of that one.
    std::vector<Vec3> normals;
};

/// The boundary of the union of a closed surface's shells. Where they cross or touch, the triangles are cut and joined
/// again. A surface whose shells do neither comes back as it is.
ClosedSurface united(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

} // namespace pl
