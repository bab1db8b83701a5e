// A ball is a cube whose layers are each mapped to a sphere. One that is scaled very unevenly is filled as a surface.
#include "geometry/meshing/curve.h"
#include "geometry/meshing/forms.h"
#include "geometry/meshing/grid.h"
#include "geometry/tet_topology.h"

namespace pl {
namespace {

constexpr double max_stretch = 1.5; ///< Of the mapped cube.

/// Of radius 1.
Tetrahedra unit_ball(double layers) {
    Tetrahedra mesh = grid_of(splat(2 * layers), 3);
    for (Vec3& node : mesh.nodes) {
        node = rounded(node - splat(layers)) / layers;
    }
    mesh.sets = {surface_of(mesh)};
    return mesh;
}

struct Ellipsoid {
    Vec3 radii;
    double least, greatest;

    Ellipsoid(const Sphere& sphere, const Affine& place)
        : radii(sphere.radius * stretches_of(place)), least(min(radii.x, min(radii.y, radii.z))),
          greatest(max_norm(radii)) {}

    bool is_round() const { return greatest <= max_stretch * least; }
    double layers(double size) const { return max(2.0, cells_along(greatest, size)); }
    double surface_size(double size) const { return size_to_use(size, least / 6, greatest); }

    /// The radii that are filled. Those that are too thin for the elements are filled thicker, and pressed flat after.
    Vec3 filled_radii(double size) const { return max(radii, splat(2 * surface_size(size))); }
};

/// In the unit ball, but well shaped once that is stretched to the ellipsoid.
Tetrahedra stretched_ball(const Ellipsoid& ellipsoid, double size) {
    const Tetrahedra ball = unit_ball(16);
    const Affine stretch = Affine::from({.scale = ellipsoid.filled_radii(size)});
    Tetrahedra mesh = fill_form(Mesh(ball.nodes, ball.sets[0].faces), stretch, ellipsoid.surface_size(size), 1).mesh;
    mesh = transformed(std::move(mesh), {inverse(stretch.linear), {}});
    for (const Triangle& face : mesh.sets[0].faces) {
        for (const Index node : face) {
            mesh.nodes[node] = normalized(mesh.nodes[node]);
        }
    }
    return mesh;
}

} // namespace

MeshEstimate estimate_for(const Sphere& sphere, const Affine& place, double size) {
    const Ellipsoid ellipsoid(sphere, place);
    const Vec3 radii = ellipsoid.is_round() ? splat(ellipsoid.layers(size))
                                            : ellipsoid.filled_radii(size) / ellipsoid.surface_size(size);
    const double volume = 4 * std::numbers::pi / 3 * ellipsoid.radii.x * ellipsoid.radii.y * ellipsoid.radii.z;
    return {48 * radii.x * radii.y * radii.z, volume, ellipsoid.least / 4};
}

Filling fill_form(const Sphere& sphere, const Affine& place, double size, int order) {
    const Ellipsoid ellipsoid(sphere, place);
    Tetrahedra mesh = ellipsoid.is_round() ? unit_ball(ellipsoid.layers(size)) : stretched_ball(ellipsoid, size);
    if (order == 2) {
        mesh = curved(mesh, [&](Index a, Index b) { return normalized(mesh.nodes[a] + mesh.nodes[b]); });
    }
    return {transformed(std::move(mesh), {sphere.radius * place.linear, place(sphere.center)}), {}};
}

} // namespace pl
