#include "geometry/meshing/forms.h"
#include "geometry/meshing/grid.h"
#include "geometry/tet_topology.h"

namespace pl {
namespace {

Vec3 sides_of(const Box& box, const Affine& place) {
    const Vec3 sides = box.max - box.min, stretches = stretches_of(place);
    return {stretches.x * sides.x, stretches.y * sides.y, stretches.z * sides.z};
}

Vec3 cells_of(const Vec3& sides, double size) {
    return {cells_along(sides.x, size), cells_along(sides.y, size), cells_along(sides.z, size)};
}

} // namespace

MeshEstimate estimate_for(const Box& box, const Affine& place, double size) {
    const Vec3 sides = sides_of(box, place), cells = cells_of(sides, size);
    return {6 * cells.x * cells.y * cells.z, sides.x * sides.y * sides.z, min(sides.x, min(sides.y, sides.z))};
}

Filling fill_form(const Box& box, const Affine& place, double size, int order) {
    const Vec3 cells = cells_of(sides_of(box, place), size);
    Tetrahedra mesh = grid_of(cells, 0);
    const MeshSet surface = surface_of(mesh);
    mesh.sets = {surface};
    for (int axis = 0; axis < 3; ++axis) {
        const std::string name(1, "xyz"[axis]);
        mesh.sets.push_back(faces_at(mesh, surface, name + "_min", axis, 0));
        mesh.sets.push_back(faces_at(mesh, surface, name + "_max", axis, cells[axis]));
        for (Vec3& node : mesh.nodes) {
            node[axis] = std::lerp(box.min[axis], box.max[axis], node[axis] / cells[axis]);
        }
    }
    return {with_order(transformed(std::move(mesh), place), order), {}};
}

} // namespace pl
