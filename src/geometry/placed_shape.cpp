#include "geometry/placed_shape.h"

#include "geometry/across.h"
#include "geometry/affine.h"
#include "geometry/shell_union.h"

namespace pl {
namespace {

using Kind = Solid::Kind;

Solid half_space(const Vec3& point, const Vec3& normal) {
    Solid solid;
    solid.center = point;
    solid.to_unit.z = normalized(normal);
    return solid;
}

/// Its columns take the unit cylinder to this one.
Mat3 frame_of(const Cylinder& cylinder) {
    const Vec3 half = 0.5 * (cylinder.to - cylinder.from), along = normalized(half);
    const Vec3 across = across_from(along);
    return transpose(Mat3{cylinder.radius * across, cylinder.radius * cross(along, across), half});
}

} // namespace

PlacedShape::PlacedShape(Executor& executor, const Shape& shape, bool inside_out)
    : nodes_(executor), facets_(executor) {
    const Affine place = Affine::from(shape.transform);
    if (const auto* box = std::get_if<Box>(&shape.form)) {
        const Vec3 half = 0.5 * (box->max - box->min);
        place_unit_form(Kind::box, place(box->min + half),
                        place.linear * Mat3{{half.x, 0, 0}, {0, half.y, 0}, {0, 0, half.z}});
    } else if (const auto* sphere = std::get_if<Sphere>(&shape.form)) {
        place_unit_form(Kind::sphere, place(sphere->center), sphere->radius * place.linear);
    } else if (const auto* cylinder = std::get_if<Cylinder>(&shape.form)) {
        place_unit_form(Kind::cylinder, place(0.5 * (cylinder->from + cylinder->to)),
                        place.linear * frame_of(*cylinder));
    } else if (const auto* plane = std::get_if<Plane>(&shape.form)) {
        solid_ = half_space(place(plane->point), plane->normal * inverse(place.linear));
    } else {
        place_mesh(std::get<Mesh>(shape.form), shape.transform);
    }
    solid_.inside_out = inside_out;
}

void PlacedShape::place_unit_form(Kind kind, const Vec3& center, const Mat3& from_unit) {
    solid_.kind = kind;
    solid_.center = center;
    solid_.to_unit = inverse(from_unit);

    Vec3 reach, width;
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 row = from_unit[axis];
        reach[axis] = kind == Kind::box      ? abs(row.x) + abs(row.y) + abs(row.z)
                      : kind == Kind::sphere ? length(row)
                                             : std::hypot(row.x, row.y) + abs(row.z);
        width[axis] = 2 / length(solid_.to_unit[axis]);
    }
    constexpr double pi = std::numbers::pi;
    bounds_ = {center - reach, center + reach};
    volume_ = abs(determinant(from_unit)) * (kind == Kind::box ? 8 : kind == Kind::sphere ? 4 * pi / 3 : 2 * pi);
    area_ = 2 * volume_ * (1 / width.x + 1 / width.y + 1 / width.z);
    thickness_ = min(width.x, min(width.y, width.z));
}

void PlacedShape::place_mesh(const Mesh& mesh, const Transform& transform) {
    const Affine place = Affine::from(transform);
    std::vector<Vec3> vertices = mesh.vertices();
    for (Vec3& vertex : vertices) {
        vertex = place(vertex);
    }
    std::vector<Triangle> triangles = mesh.triangles();
    area_ = 0;
    for (Triangle& triangle : triangles) {
        if (determinant(place.linear) < 0) { // A mirror image would face inward.
            std::swap(triangle[1], triangle[2]);
        }
        area_ += length(facet_of(vertices, triangle).area_vector());
    }
    FacetTree tree(vertices, triangles);
    for (TreeNode& node : tree.nodes) { // A closed mesh's winding number is whole, and so may be rougher.
        node.far_squared *= mesh.closed() ? 0.5 : 1;
    }
    nodes_.upload(tree.nodes);
    facets_.upload(tree.facets);

    solid_.kind = Kind::mesh;
    solid_.has_holes = !mesh.closed();
    solid_.tree = {nodes_.data(), facets_.data()};
    bounds_ = tree.nodes[0].bounds;
    // The volume of a mesh of tetrahedra is the sum of theirs, even if its pieces overlap.
    const double overlap = mesh.tetrahedra() != nullptr ? overlap_volume(mesh.vertices(), mesh.triangles()) : 0;
    volume_ = abs(determinant(place.linear) * (mesh.volume() - overlap));
    thickness_ = area_ > 0 ? 2 * volume_ / area_ : 0;
}

std::vector<Solid> PlacedShape::pieces() const {
    if (!solid_.inside_out || (solid_.kind != Kind::box && solid_.kind != Kind::cylinder)) {
        return {solid_};
    }
    std::vector<Solid> walls;
    if (solid_.kind == Kind::cylinder) {
        walls.push_back(solid_);
        walls.back().kind = Kind::tube;
    }
    for (int axis = solid_.kind == Kind::box ? 0 : 2; axis < 3; ++axis) {
        const Vec3 row = solid_.to_unit[axis];
        for (const double side : {-1.0, 1.0}) {
            walls.push_back(half_space(solid_.center + (side / dot(row, row)) * row, -side * row));
        }
    }
    return walls;
}

} // namespace pl
