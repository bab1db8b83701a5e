#pragma once

#include "geometry/solid.h"
#include "pliant/exec/buffer.h"
#include "pliant/shape.h"

namespace pl {

/// A valid shape with its transform applied, ready for the kernels of one executor.
class PlacedShape {
public:
    PlacedShape(Executor& executor, const Shape& shape, bool inside_out = false);

    /// A mesh's solid points into the executor's memory, and lives as long as this object.
    const Solid& solid() const { return solid_; }

    /// Solids whose union is this one. Each wall of a container is its own piece, because a point in a corner is
    /// constrained by several walls at once.
    std::vector<Solid> pieces() const;

    // These describe the shape as given, not inside out. They are infinite for a plane.
    const Bounds& bounds() const { return bounds_; }
    double volume() const { return volume_; }
    double area() const { return area_; }           ///< Roughly, where a round shape is scaled unevenly.
    double thickness() const { return thickness_; } ///< The least width; for a mesh, that of a plate like it.

private:
    void place_unit_form(Solid::Kind kind, const Vec3& center, const Mat3& from_unit);
    void place_mesh(const Mesh& mesh, const Transform& transform);

    Solid solid_;
    Bounds bounds_{splat(-HUGE_VAL), splat(HUGE_VAL)};
    double volume_ = HUGE_VAL, area_ = HUGE_VAL, thickness_ = HUGE_VAL;
    Buffer<TreeNode> nodes_;
    Buffer<Facet> facets_;
};

} // namespace pl
