// The surfaces of a rigid body: for contact, for particles, and to select from or look at.
#pragma once

#include "geometry/affine.h"
#include "rigid/setup.h"
#include "sim/body_surface.h"

namespace pl {

/// Triangles, as a Selector takes them.
struct TriangleSurface {
    Tetrahedra points; ///< It has nodes alone.
    std::vector<Triangle> triangles;
};

/// Of all the shapes, moved by `place`. Round ones have this many sides.
TriangleSurface triangles_of(std::span<const Shape> shapes, const Affine& place, std::uint32_t sides);

Bounds bounds_of(std::span<const Shape> shapes);

/// Its vertices, each of which is added to the body's points. Their `point` is their place among those.
BodySurface surface_of_rigid(std::span<const Shape> shapes, const Affine& place, rigid::BodySetup& body);

/// Likewise for its proxy. A body with no inertia of its own takes a little of `least_mass`.
void add_rigid_proxy(std::span<const Shape> shapes, const Affine& place, double cell_size, bool is_fixed,
                     double least_mass, rigid::BodySetup& body, BodySurface& surface);

/// What to draw: its contact surface, with these vertices, and triangles for each sphere.
TriangleSurface drawn_surface(const BodySurface& surface, std::span<const collision::Vertex> vertices);

} // namespace pl
