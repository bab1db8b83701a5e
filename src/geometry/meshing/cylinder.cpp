// A cylinder is a block whose square rings are each mapped to a circle. Uneven scale makes the circle an ellipse,
// which gets extra columns of cells across its middle.
#include "geometry/across.h"
#include "geometry/meshing/curve.h"
#include "geometry/meshing/forms.h"
#include "geometry/meshing/grid.h"
#include "geometry/tet_topology.h"

#include <algorithm>

namespace pl {
namespace {

struct Layout {
    Affine from_unit; ///< The unit cylinder has radius 1, and z from 0 to 1. Its x goes to the ellipse's long axis.
    double rings, extra_columns, layers, good_size;

    Vec3 cells() const { return {2 * (rings + extra_columns), 2 * rings, layers}; }
};

Layout layout_of(const Cylinder& cylinder, const Affine& place, double size) {
    const Vec3 along = normalized(cylinder.to - cylinder.from), axis = place.linear * (cylinder.to - cylinder.from);
    const Vec3 across = cylinder.radius * across_from(along);
    const Vec3 u = place.linear * across, v = place.linear * cross(along, across);
    const double excess = dot(u, u) - dot(v, v), skew = 2 * dot(u, v);
    // A circle has no long axis, and rounding must not choose one.
    const double turn = std::hypot(excess, skew) < 1e-9 * dot(u, u) ? 0 : std::atan2(skew, excess) / 2;
    const Vec3 major = std::cos(turn) * u + std::sin(turn) * v, minor = std::cos(turn) * v - std::sin(turn) * u;

    const double thickness = min(length(minor) / 2, length(axis));
    const double used = size_to_use(size, 0.6 * thickness, max(length(major), length(axis)));
    const double rings = max(2.0, cells_along(length(minor), used));
    const double columns = cells_along(length(major), min(used, 1.5 * length(minor) / rings));
    return {{transpose(Mat3{major, minor, axis}), place(cylinder.from)},
            rings,
            max(0.0, columns - rings),
            cells_along(length(axis), used),
            min(length(minor) / 3, length(axis))};
}

/// Each node lies on a radial line, from a segment along the long axis to the rim.
Vec3 in_unit_cylinder(const Vec3& node, const Layout& layout) {
    const double columns = layout.rings + layout.extra_columns;
    const double hub = std::clamp(node.x - columns, -layout.extra_columns, layout.extra_columns);
    const Vec3 spoke = rounded({node.x - columns - hub, node.y - layout.rings, 0});
    const Vec3 start{hub / columns, 0, node.z / layout.layers};
    if (spoke == Vec3{}) {
        return start;
    }
    const double x = std::clamp((hub + layout.rings * normalized(spoke).x) / columns, -1.0, 1.0);
    const Vec3 rim{x, std::copysign(sqrt(1 - x * x), spoke.y), start.z};
    return start + length(spoke) / layout.rings * (rim - start);
}

Vec3 middle_of(const Vec3& a, const Vec3& b, bool on_side) {
    const Vec3 middle = 0.5 * (a + b);
    const double radius = on_side ? std::hypot(middle.x, middle.y) : 1;
    return {middle.x / radius, middle.y / radius, middle.z};
}

} // namespace

MeshEstimate estimate_for(const Cylinder& cylinder, const Affine& place, double size) {
    const Layout layout = layout_of(cylinder, place, size);
    const double volume = std::numbers::pi * abs(determinant(layout.from_unit.linear));
    return {6 * layout.cells().x * layout.cells().y * layout.layers, volume, layout.good_size};
}

Filling fill_form(const Cylinder& cylinder, const Affine& place, double size, int order) {
    const Layout layout = layout_of(cylinder, place, size);
    Tetrahedra mesh = grid_of(layout.cells(), 2);
    const MeshSet surface = surface_of(mesh);
    MeshSet side{"side"};
    std::vector<bool> on_side(mesh.nodes.size());
    for (const auto& [a, b, c] : surface.faces) {
        if (mesh.nodes[a].z != mesh.nodes[b].z || mesh.nodes[a].z != mesh.nodes[c].z) {
            side.faces.push_back({a, b, c});
            on_side[a] = on_side[b] = on_side[c] = true;
        }
    }
    mesh.sets = {surface, faces_at(mesh, surface, "from", 2, 0), faces_at(mesh, surface, "to", 2, layout.layers), side};
    for (Vec3& node : mesh.nodes) {
        node = in_unit_cylinder(node, layout);
    }
    if (order == 2) {
        mesh = curved(
            mesh, [&](Index a, Index b) { return middle_of(mesh.nodes[a], mesh.nodes[b], on_side[a] && on_side[b]); });
    }
    return {transformed(std::move(mesh), layout.from_unit), {}};
}

} // namespace pl
