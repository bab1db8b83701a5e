#pragma once

#include "pliant/shape.h"

namespace pl {

struct Surface {
    std::vector<Vec3> points;
    std::vector<std::uint32_t> triangles; ///< Three of the points for each.
};

/// Triangles that show a shape. Of a plane they show the part that is near the `scene`. A circle has so many
/// `sides`.
Surface surface_of(const Shape& shape, const Bounds& scene, std::uint32_t sides = 48);

} // namespace pl
