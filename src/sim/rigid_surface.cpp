#include "sim/rigid_surface.h"

#include "geometry/facet_tree.h"
#include "geometry/surface_of.h"

#include <algorithm>

namespace pl {
namespace {

/// A cylinder rolls as a polygon does, but its facets are then within 0.015% of its radius.
constexpr std::uint32_t cylinder_sides = 180, ellipsoid_sides = 48, drawn_sphere_sides = 32;

/// Zero unless it is a true sphere.
double radius_of(const Shape& shape) {
    const auto* sphere = std::get_if<Sphere>(&shape.form);
    const Vec3& scale = shape.transform.scale;
    return sphere != nullptr && abs(scale.x) == abs(scale.y) && abs(scale.x) == abs(scale.z)
               ? abs(scale.x) * sphere->radius
               : 0;
}

void add_triangles(const Shape& shape, const Affine& place, std::uint32_t sides, TriangleSurface& to) {
    Surface surface = surface_of(shape, {}, sides);
    std::vector<Triangle> triangles;
    const bool is_mirrored = determinant(Affine::from(shape.transform).linear) < 0;
    for (std::size_t k = 0; k < surface.triangles.size(); k += 3) {
        triangles.push_back({surface.triangles[k], surface.triangles[k + (is_mirrored ? 2 : 1)],
                             surface.triangles[k + (is_mirrored ? 1 : 2)]});
    }
    if (std::holds_alternative<Sphere>(shape.form)) { // Its poles are repeated.
        const Mesh welded(surface.points, std::move(triangles));
        surface.points = welded.vertices();
        triangles = welded.triangles();
    }
    const auto first = static_cast<Index>(to.points.nodes.size());
    std::ranges::transform(surface.points, std::back_inserter(to.points.nodes), place);
    for (const Triangle& triangle : triangles) {
        to.triangles.push_back({first + triangle[0], first + triangle[1], first + triangle[2]});
    }
}

std::vector<double> vertex_areas(const TriangleSurface& surface) {
    std::vector<double> areas(surface.points.nodes.size());
    for (const Triangle& triangle : surface.triangles) {
        for (const Index v : triangle) {
            areas[v] += length(facet_of(surface.points.nodes, triangle).area_vector()) / 3;
        }
    }
    return areas;
}

Index add_point(const rigid::PointSetup& point, rigid::BodySetup& body) {
    body.points.push_back(point);
    return static_cast<Index>(body.points.size() - 1);
}

/// Facets lie inside a round shape, so it is enlarged until they hold its volume.
Shape with_volume_of_facets(Shape shape, std::uint32_t sides) {
    const double angle = 2 * std::numbers::pi / sides, section = std::sin(angle) / angle;
    if (auto* sphere = std::get_if<Sphere>(&shape.form)) {
        sphere->radius /= std::cbrt(section * (1 + std::cos(angle)) / 2);
    } else if (auto* cylinder = std::get_if<Cylinder>(&shape.form)) {
        cylinder->radius /= sqrt(section);
    }
    return shape;
}

/// The greatest eigenvalue of a matrix that has positive ones, or a little more.
double spectral_bound(const Mat3& matrix) {
    const Mat3 square = matrix * matrix, fourth = square * square;
    return std::pow(trace(fourth * fourth), 1.0 / 8);
}

} // namespace

TriangleSurface triangles_of(std::span<const Shape> shapes, const Affine& place, std::uint32_t sides) {
    TriangleSurface surface;
    for (const Shape& shape : shapes) {
        add_triangles(shape, place, sides, surface);
    }
    return surface;
}

Bounds bounds_of(std::span<const Shape> shapes) {
    Bounds bounds;
    for (const Shape& shape : shapes) {
        for (const Vec3& point : surface_of(shape, {}, 16).points) {
            bounds = bounds.with(point);
        }
    }
    return bounds;
}

BodySurface surface_of_rigid(std::span<const Shape> shapes, const Affine& place, rigid::BodySetup& body) {
    BodySurface surface{.id = {}, .name = body.name, .bounds = {}, .thickness = HUGE_VAL};
    TriangleSurface faceted;
    for (const Shape& shape : shapes) {
        const Mesh* mesh = std::get_if<Mesh>(&shape.form);
        surface.part.closed = surface.part.closed && (mesh == nullptr || mesh->closed());
        if (radius_of(shape) == 0) {
            add_triangles(shape, place, std::holds_alternative<Sphere>(shape.form) ? ellipsoid_sides : cylinder_sides,
                          faceted);
        }
    }
    surface.triangles = faceted.triangles;
    for (std::size_t v = 0; const double area : vertex_areas(faceted)) {
        const Vec3& rest = faceted.points.nodes[v++];
        surface.vertices.push_back({.rest = rest, .point = add_point({rest}, body), .size = sqrt(area)});
    }
    for (const Shape& shape : shapes) {
        if (const double radius = radius_of(shape); radius > 0) {
            const Vec3 center = place(Affine::from(shape.transform)(std::get<Sphere>(shape.form).center));
            const auto v = static_cast<Index>(surface.vertices.size());
            surface.triangles.push_back({v, v, v});
            surface.vertices.push_back({.rest = center,
                                        .point = add_point({center}, body),
                                        .size = 2 * radius,
                                        .radius = radius,
                                        .rotation = add_point({center, true}, body)});
        }
    }
    for (const collision::Vertex& vertex : surface.vertices) {
        surface.bounds =
            surface.bounds.with(Bounds{vertex.rest - splat(vertex.radius), vertex.rest + splat(vertex.radius)});
    }
    return surface;
}

/// A proxy that is heavier than its body, in any motion, is unstable. So its vertices have under half of that mass and
/// inertia. One that is smaller than a particle may have to stop a whole one, but then its neighbours are left alone.
void add_rigid_proxy(std::span<const Shape> shapes, const Affine& place, double cell_size, bool is_fixed,
                     double least_mass, rigid::BodySetup& body, BodySurface& surface) {
    TriangleSurface faceted;
    for (const Shape& shape : shapes) {
        const double girth = std::numbers::pi * max_norm(bounds_of({&shape, 1}).size());
        const auto sides = 4 * static_cast<std::uint32_t>(std::clamp(girth / cell_size / 4, 6.0, 24.0));
        add_triangles(with_volume_of_facets(shape, sides), place, sides, faceted);
    }
    const std::vector<double> areas = vertex_areas(faceted);
    double area = 0;
    Mat3 inertia; // For a unit mass to each unit of area.
    for (std::size_t v = 0; v < areas.size(); ++v) {
        const Vec3 arm = faceted.points.nodes[v] - body.center;
        area += areas[v];
        inertia = inertia + areas[v] * add_diagonal(outer(arm, -arm), dot(arm, arm));
    }
    const bool has_inertia = determinant(body.inertia) > 0;
    const double density = has_inertia
                               ? 0.45 * min(body.mass / area, 1 / spectral_bound(inverse(body.inertia) * inertia))
                               : 0.05 * least_mass / area;
    surface.proxy = {faceted.points.nodes, faceted.triangles};
    for (std::size_t v = 0; v < areas.size(); ++v) {
        const double mass = is_fixed ? HUGE_VAL : density * max(areas[v], min(cell_size * cell_size, area) / 12);
        surface.links.push_back({add_point({faceted.points.nodes[v]}, body), faceted.points.nodes[v], mass, mass, 0});
    }
}

TriangleSurface drawn_surface(const BodySurface& surface, std::span<const collision::Vertex> vertices) {
    TriangleSurface drawn;
    for (const collision::Vertex& vertex : vertices) {
        if (vertex.radius == 0) {
            drawn.points.nodes.push_back(vertex.rest);
        }
    }
    for (const Triangle& triangle : surface.triangles) { // The spheres come last.
        if (const collision::Vertex& first = vertices[triangle[0]]; first.radius > 0) {
            add_triangles(Sphere{first.rest, first.radius}, {}, drawn_sphere_sides, drawn);
        } else {
            drawn.triangles.push_back(triangle);
        }
    }
    return drawn;
}

} // namespace pl
