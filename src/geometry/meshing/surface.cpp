// Fills a closed surface. The work is done about its centre, with one element as the unit of length.
#include "geometry/meshing/curve.h"
#include "geometry/meshing/forms.h"
#include "geometry/meshing/grid.h"
#include "geometry/meshing/improve.h"
#include "geometry/meshing/pieces.h"
#include "geometry/meshing/refine.h"
#include "geometry/tet_topology.h"
#include "pliant/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace pl {
namespace {

// In elements.
constexpr double min_thickness = 0.08;  ///< Of the whole, on average. Below it, no angles of 5° are to be had.
constexpr double allowed_loss = 0.5;    ///< From any place on the surface to that of the mesh.
constexpr double allowed_offset = 1e-6; ///< From an outer corner node to the surface.

struct ScaledSurface {
    std::vector<Vec3> vertices;
    std::vector<Triangle> triangles;
    Vec3 center;
    double unit;             ///< The element size in use.
    double volume, area = 0; ///< In elements, like the vertices.

    ScaledSurface(const Mesh& surface, const Affine& place, double size)
        : triangles(surface.triangles()), center(place(surface.bounds().center())),
          volume(abs(determinant(place.linear) * surface.volume())) {
        if (!surface.closed()) {
            throw InputError("shape",
                             "the surface is not closed, so it cannot be filled with tetrahedra; close its holes");
        }
        double reach = 0;
        for (const Vec3& vertex : surface.vertices()) {
            reach = max(reach, length(vertices.emplace_back(place.linear * (vertex - surface.bounds().center()))));
        }
        for (Triangle& triangle : triangles) {
            if (determinant(place.linear) < 0) {
                std::swap(triangle[1], triangle[2]);
            }
            area += length(facet_of(vertices, triangle).area_vector());
        }
        unit = size_to_use(size, 2 * volume / area, reach);
        std::ranges::for_each(vertices, [&](Vec3& vertex) { vertex = vertex / unit; });
        volume /= unit * unit * unit;
        area /= unit * unit;
    }

    /// That of a plate with the same volume and area, in the caller's units.
    double thickness() const { return 2 * volume / area * unit; }
    /// A size to suggest, when this one has failed.
    double finer_size() const { return min(unit / 2, 2 * thickness()); }
};

Tetrahedra mesh_of(const WorkingMesh& working, const TargetSurface& target, int order) {
    Tetrahedra mesh{.nodes = working.nodes};
    for (const Corners& corners : working.elements) {
        mesh.elements.insert(mesh.elements.end(), corners.begin(), corners.end());
    }
    if (order == 1) {
        return mesh;
    }
    return curved(std::move(mesh), [&](Index a, Index b) {
        const Edge edge = edge_between(a, b);
        return target.project(working.middle_of(edge),
                              working.creases.contains(edge) ? NodeKind::crease : NodeKind::surface);
    });
}

/// The vertex or centre of a facet that is farthest from the mesh's surface, if any is too far.
std::optional<Vec3> lost_detail(const TargetSurface& target, const Tetrahedra& mesh) {
    const OrientedTree made(mesh.nodes, mesh.sets[0].faces);
    double farthest = allowed_loss;
    std::optional<Vec3> lost;
    for (const Facet& facet : target.facets()) {
        for (const Vec3& point : {facet.a, facet.b, facet.c, facet.center()}) {
            if (!made.is_within(point, farthest)) {
                farthest = made.nearest(point, HUGE_VAL).distance;
                lost = point;
            }
        }
    }
    return lost;
}

std::optional<Vec3> node_off_surface(const TargetSurface& target, const Tetrahedra& mesh) {
    for (const Triangle& face : mesh.sets[0].faces) {
        for (const Index node : face) {
            if (!target.is_within(mesh.nodes[node], allowed_offset)) {
                return mesh.nodes[node];
            }
        }
    }
    return {};
}

/// How the mesh differs from the shape, each in words that follow "the mesh".
std::vector<std::string> differences(const ScaledSurface& placed, const TargetSurface& target, const Tetrahedra& mesh,
                                     const Shells& wanted, const Shells& made) {
    std::vector<std::string> changes;
    for (const auto& [place, fault] : {std::pair{lost_detail(target, mesh), "lacks a detail"},
                                       {node_off_surface(target, mesh), "leaves the surface"}}) {
        if (place) {
            const Vec3 at = placed.center + placed.unit * *place;
            changes.push_back(fmt::format("{} at ({:.4g}, {:.4g}, {:.4g})", fault, at.x, at.y, at.z));
        }
    }

    const auto compare = [&](const char* name, std::ptrdiff_t in_mesh, std::ptrdiff_t in_shape) {
        if (in_mesh != in_shape) {
            changes.push_back(
                fmt::format("has {} {} ({} for {})", in_mesh < in_shape ? "fewer" : "more", name, in_mesh, in_shape));
        }
    };
    compare("separate parts", made.parts, wanted.parts);
    compare("closed cavities", made.cavities, wanted.cavities);
    if (made.holes && wanted.holes) {
        compare("through holes", *made.holes, *wanted.holes);
    }
    return changes;
}

Shells add_face_sets(Tetrahedra& mesh) {
    mesh.sets = {surface_of(mesh)};
    Shells shells = shells_of(mesh.nodes, mesh.sets[0].faces);
    if (shells.cavities > 0) {
        mesh.sets.push_back({.name = "outside", .faces = shells.outside});
        mesh.sets.push_back({.name = "cavity", .faces = shells.cavity});
    }
    return shells;
}

} // namespace

Tetrahedra with_face_sets(Tetrahedra mesh) {
    add_face_sets(mesh);
    return mesh;
}

MeshEstimate estimate_for(const Mesh& surface, const Affine& place, double size) {
    const ScaledSurface placed(surface, place, size);
    return {7 * placed.volume + 4 * placed.area, placed.volume * std::pow(placed.unit, 3), placed.finer_size()};
}

Filling fill_form(const Mesh& surface, const Affine& place, double size, int order) {
    const ScaledSurface placed(surface, place, size);
    const auto too_thin = [&] {
        return InputError("element_size",
                          fmt::format("the shape is too thin to hold elements of this size; set it to {:.2g} or less",
                                      placed.finer_size()));
    };
    if (!(placed.thickness() >= min_thickness * placed.unit)) {
        throw too_thin();
    }
    const ClosedSurface boundary = united(placed.vertices, placed.triangles);
    const TargetSurface target(boundary);
    WorkingMesh working = refine_delaunay(target);
    improve(working, target, order);
    if (working.elements.empty()) {
        throw too_thin();
    }

    const Shells wanted = shells_of(boundary.vertices, boundary.triangles);
    Tetrahedra mesh = separated(mesh_of(working, target, order), wanted.parts, 1);
    const Shells made = add_face_sets(mesh);
    std::vector<std::string> warnings;
    if (const std::vector<std::string> changes = differences(placed, target, mesh, wanted, made); !changes.empty()) {
        warnings.push_back(fmt::format("the mesh {}; the shape has walls, gaps or details too fine for the elements; "
                                       "set element_size to {:.2g} or less",
                                       fmt::join(changes, " and "), placed.finer_size()));
    }
    return {transformed(std::move(mesh), {Mat3::diagonal(placed.unit), placed.center}), std::move(warnings)};
}

} // namespace pl
