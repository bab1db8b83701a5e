#include "geometry/facet_tree.h"
#include "geometry/meshing/fill.h"
#include "geometry/tet_topology.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <algorithm>
#include <map>
#include <set>

using namespace pl;
using std::numbers::pi;

namespace {

constexpr Box unit_box{{0, 0, 0}, {1, 1, 1}};
constexpr Sphere unit_sphere{{0, 0, 0}, 1};
constexpr Rotation tilted{{1, 2, 3}, 37, {}};

double total_volume(const Tetrahedra& mesh) {
    double volume = 0;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        volume += volume_of(positions_of(mesh, e));
    }
    return volume;
}

const std::vector<Triangle>& faces_named(const Tetrahedra& mesh, std::string_view name) {
    const auto set = std::ranges::find(mesh.sets, name, &MeshSet::name);
    REQUIRE(set != mesh.sets.end());
    return set->faces;
}

double area_of(const Tetrahedra& mesh, std::string_view set) {
    double area = 0;
    for (const Triangle& face : faces_named(mesh, set)) {
        area += length(facet_of(mesh.nodes, face).area_vector());
    }
    return area;
}

/// The greatest |measure(node)| on a set, mid-side nodes included.
template <class Measure>
double greatest_on(const Tetrahedra& mesh, std::string_view set, const Measure& measure) {
    const std::vector<ElementFace> faces = faces_of(mesh);
    double greatest = 0;
    for (const Triangle& corners : faces_named(mesh, set)) {
        const std::array<Index, 6> nodes = find_face(faces, corners)->nodes(mesh);
        for (int n = 0; n < 3 * mesh.order; ++n) {
            greatest = max(greatest, abs(measure(mesh.nodes[nodes[n]])));
        }
    }
    return greatest;
}

double greatest_distance(const Tetrahedra& mesh, const Mesh& surface) {
    const FacetTree tree(surface.vertices(), surface.triangles());
    return greatest_on(mesh, "surface", [&](const Vec3& node) { return tree.view().nearest(node, HUGE_VAL).distance; });
}

/// Each face is met once from either side, but for those of `surface`. No node is left over.
void check_conforming(const Tetrahedra& mesh) {
    std::map<Triangle, int> turns;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        for (int side = 0; side < 4; ++side) {
            const auto [i, j, k] = face_corners(side);
            const Index a = mesh.element(e)[i], b = mesh.element(e)[j], c = mesh.element(e)[k];
            Triangle key{a, b, c};
            std::ranges::sort(key);
            turns[key] += (a < b) + (b < c) + (c < a) == 2 ? 1 : -1;
        }
    }
    std::erase_if(turns, [](const auto& entry) { return entry.second == 0; });
    CHECK(turns.size() == faces_named(mesh, "surface").size());
    CHECK(std::ranges::all_of(faces_named(mesh, "surface"), [&](Triangle face) {
        std::ranges::sort(face);
        return std::abs(turns[face]) == 1;
    }));
    CHECK(std::set(mesh.elements.begin(), mesh.elements.end()).size() == mesh.nodes.size());
}

/// Fills a shape that should give no trouble, and checks what every such mesh must be.
Tetrahedra filled(const Shape& shape, double size, int order = 1) {
    const auto [mesh, warnings] = fill(shape, size, order);
    CAPTURE(warnings);
    CHECK(warnings.empty());
    CHECK(mesh.order == order);
    check_conforming(mesh);
    const MeshQuality quality = quality_of(mesh);
    CHECK(quality.worst > 0.1);
    CHECK(quality.least_dihedral_degrees > 15);
    const double guess = estimate_elements(shape, size) / static_cast<double>(mesh.size());
    CHECK((guess > 0.25 && guess < 4));
    return mesh;
}

std::string only_warning(const Shape& shape, double size) {
    const std::vector<std::string> warnings = fill(shape, size, 1).warnings;
    REQUIRE(warnings.size() == 1);
    return warnings[0];
}

/// Turns a closed outline of (radius, z) about the z axis.
Mesh lathed(const std::vector<std::array<double, 2>>& outline, Index steps) {
    Soup soup;
    const auto count = static_cast<Index>(outline.size());
    for (Index step = 0; step < steps; ++step) {
        const double angle = 2 * pi * step / steps;
        const Index here = step * count, there = (step + 1) % steps * count;
        for (Index p = 0; p < count; ++p) {
            const auto [radius, z] = outline[p];
            const Index next = (p + 1) % count;
            soup.vertices.push_back({radius * std::cos(angle), radius * std::sin(angle), z});
            soup.triangles.push_back({here + p, there + p, there + next});
            soup.triangles.push_back({here + p, there + next, here + next});
        }
    }
    return soup.mesh();
}

/// The least determinant, on a lattice of places in each element, against that of the straight element.
double least_share_of_volume(const Tetrahedra& mesh) {
    double least = HUGE_VAL;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        const ElementVectors positions = positions_of(mesh, e);
        const double straight = determinant(ElementVectors{1, positions.at_node}.slopes({}));
        for (int place = 0; place < 125; ++place) {
            const int a = place % 5, b = place / 5 % 5, c = place / 25;
            if (a + b + c <= 4) {
                const Barycentric at{(4 - a - b - c) / 4.0, a / 4.0, b / 4.0, c / 4.0};
                least = min(least, determinant(positions.slopes(at)) / straight);
            }
        }
    }
    return least;
}

} // namespace

TEST_CASE("a box is filled exactly, with whole cells on each axis", "[fill]") {
    const int order = GENERATE(1, 2);
    const Box box{{-0.1, 0, 1}, {0.2, 0.25, 1.11}}; // Rounding puts the first side just over three cells.
    const Tetrahedra mesh = filled(box, 0.1, order);
    CHECK(mesh.size() == 6 * 3 * 3 * 2);
    CHECK(mesh.nodes.size() == (order == 1 ? 4 * 4 * 3 : 7 * 7 * 5));
    const double volume = 0.3 * 0.25 * 0.11;
    CHECK(total_volume(mesh) == Approx(volume).epsilon(1e-12));
    for (int axis = 0; axis < 3; ++axis) {
        for (const auto& [end, corner] : {std::pair{"_min", box.min}, {"_max", box.max}}) {
            const std::string set = std::string(1, "xyz"[axis]) + end;
            CHECK(greatest_on(mesh, set, [&](const Vec3& node) { return node[axis] - corner[axis]; }) == 0);
            CHECK(area_of(mesh, set) == Approx(volume / (box.max - box.min)[axis]));
        }
    }
}

TEST_CASE("a box's cells are counted after its transform, and its sets named before", "[fill]") {
    const Tetrahedra mesh = filled({unit_box, {{2, 1, 0.5}, {{0, 0, 1}, 90, {}}, {0, 10, 0}}}, 0.5);
    CHECK(mesh.size() == 6 * 4 * 2 * 1);
    CHECK(greatest_on(mesh, "x_max", [](const Vec3& node) { return node.y - 12; }) < 1e-12);
}

TEST_CASE("flat cells get a warning, with a size that fixes them", "[fill]") {
    const Box sheet{{0, 0, 0}, {1, 1, 0.05}};
    CHECK_THAT(only_warning(sheet, 0.5), Mentions("flat") && Mentions("element_size to 0.05 or less"));
    CHECK(filled(sheet, 0.05).size() == 6 * 20 * 20);
}

TEST_CASE("a ball has its outer nodes on the sphere", "[fill]") {
    const int order = GENERATE(1, 2);
    const Sphere sphere{{1, 2, 3}, 0.6};
    const Tetrahedra mesh = filled(sphere, 0.1, order);
    CHECK(total_volume(mesh) == Approx(4 * pi / 3 * 0.216).epsilon(order == 1 ? 0.02 : 1e-4));
    CHECK(greatest_on(mesh, "surface", [&](const Vec3& node) { return distance(node, sphere.center) - 0.6; }) < 1e-12);
}

TEST_CASE("a slanted cylinder has its outer nodes on its ends and side", "[fill]") {
    const int order = GENERATE(1, 2);
    const Vec3 axis = Vec3{1, 2, 2} / 3;
    const Tetrahedra mesh = filled(Cylinder{{}, 0.5 * axis, 1}, 1.0 / 6, order);
    CHECK(total_volume(mesh) == Approx(pi / 2).epsilon(order == 1 ? 0.02 : 1e-4));
    CHECK(greatest_on(mesh, "from", [&](const Vec3& node) { return dot(node, axis); }) < 1e-12);
    CHECK(greatest_on(mesh, "to", [&](const Vec3& node) { return dot(node, axis) - 0.5; }) < 1e-12);
    CHECK(greatest_on(mesh, "side", [&](const Vec3& node) { return length(cross(node, axis)) - 1; }) < 1e-12);
    CHECK(area_of(mesh, "from") + area_of(mesh, "to") + area_of(mesh, "side") == Approx(area_of(mesh, "surface")));
}

TEST_CASE("uneven scale does not stretch the elements", "[fill]") {
    const int order = GENERATE(1, 2);
    const Transform stretch{.scale = {3, 1, 1}};
    const auto radius = [](const Vec3& node) { return length(Vec3{node.x / 3, node.y, node.z}); };
    const Tetrahedra egg = filled({unit_sphere, stretch}, 0.25, order);
    CHECK(total_volume(egg) == Approx(4 * pi).epsilon(0.02));
    CHECK(greatest_on(egg, "surface", [&](const Vec3& node) { return radius(node) - 1; }) < 1e-12);
    const Tetrahedra oval = filled({Cylinder{{}, {0, 0, 0.5}, 1}, stretch}, 0.25, order);
    CHECK(total_volume(oval) == Approx(1.5 * pi).epsilon(0.02));
    CHECK(greatest_on(oval, "side", [&](const Vec3& node) { return radius({node.x, node.y, 0}) - 1; }) < 1e-12);
}

TEST_CASE("a curved surface has its outer nodes on it", "[fill]") {
    const int order = GENERATE(1, 2);
    std::vector<std::array<double, 2>> circle(24);
    for (int p = 0; p < 24; ++p) {
        circle[p] = {1 + 0.4 * std::cos(p * pi / 12), 0.4 * std::sin(p * pi / 12)};
    }
    const Mesh torus = lathed(circle, 48);
    const Tetrahedra mesh = filled(torus, 0.15, order);
    CHECK(total_volume(mesh) == Approx(torus.volume()).epsilon(order == 1 ? 0.02 : 0.002));
    CHECK(greatest_distance(mesh, torus) < 1e-12);
    CHECK(mesh.sets.size() == 1);
}

TEST_CASE("sharp edges and thin walls are kept", "[fill]") {
    const Mesh flanged_pipe = lathed({{0.45, 0}, {0.8, 0}, {0.8, 0.1}, {0.5, 0.1}, {0.5, 0.7}, {0.45, 0.7}}, 48);
    const Tetrahedra mesh = filled(flanged_pipe, 0.12);
    CHECK(total_volume(mesh) == Approx(flanged_pipe.volume()).epsilon(0.02));
    CHECK(greatest_distance(mesh, flanged_pipe) < 1e-12);
}

TEST_CASE("a cone keeps its tip", "[fill]") {
    const Tetrahedra mesh = filled(lathed({{0, 0}, {0.3, 0}, {0, 1}}, 48), 0.06);
    CHECK(std::ranges::any_of(mesh.nodes, [](const Vec3& node) { return distance(node, {0, 0, 1}) < 1e-12; }));
}

TEST_CASE("a hollow surface has an outside and a cavity", "[fill]") {
    const Mesh hollow = box_soup(unit_box).add(box_soup({splat(0.1), splat(0.9)})).mesh();
    const Tetrahedra mesh = filled({hollow, {.rotate = tilted}}, 0.2);
    CHECK(total_volume(mesh) == Approx(1 - 0.512).epsilon(1e-9));
    CHECK(area_of(mesh, "outside") == Approx(6));
    CHECK(area_of(mesh, "cavity") == Approx(6 * 0.64));
}

TEST_CASE("parts with a narrow gap between them stay apart", "[fill]") {
    const Tetrahedra mesh = filled(box_soup(unit_box).add(box_soup({{1.02, 0, 0}, {2.02, 1, 1}})).mesh(), 0.25);
    CHECK(total_volume(mesh) == Approx(2).epsilon(1e-9));
    CHECK(area_of(mesh, "surface") == Approx(12));
}

TEST_CASE("units, distance from the origin and mirroring do no harm", "[fill]") {
    const double unit = GENERATE(1e-6, 1e4);
    const Transform place{unit * Vec3{-1, 1.2, 1}, tilted, unit * Vec3{1e6, -2e6, 3e5}};
    const double cube = 1.2 * unit * unit * unit;
    CHECK(total_volume(filled({unit_box, place}, 0.3 * unit)) / cube == Approx(1).epsilon(1e-8));
    CHECK(total_volume(filled({box_soup(unit_box).mesh(), place}, 0.3 * unit)) / cube == Approx(1).epsilon(1e-8));
    CHECK(total_volume(filled({unit_sphere, place}, 0.4 * unit, 2)) / cube == Approx(4 * pi / 3).epsilon(0.002));
    CHECK(total_volume(filled({Cylinder{{}, {0, 1, 0}, 1}, place}, 0.4 * unit, 2)) / cube == Approx(pi).epsilon(0.002));
}

TEST_CASE("no curved element folds, however coarse", "[fill]") {
    const double size = GENERATE(0.5, 100.0);
    Soup rough = sphere_soup(unit_sphere, 12);
    for (Vec3& vertex : rough.vertices) {
        vertex = (1 + 0.2 * std::sin(9 * vertex.x) * std::sin(7 * vertex.y + 5 * vertex.z)) * vertex;
    }
    const Mesh pipe = lathed({{0.8, 0}, {1, 0}, {1, 1}, {0.8, 1}}, 48);
    for (const Shape& shape : std::vector<Shape>{unit_sphere, Cylinder{{}, {0, 0, 1}, 1}, pipe, rough.mesh()}) {
        CHECK(least_share_of_volume(fill(shape, size, 2).mesh) > 0.1);
    }
}

TEST_CASE("the same surface always gives the same mesh", "[fill]") {
    const Mesh ball = sphere_soup(unit_sphere, 16).mesh();
    const Tetrahedra first = fill(ball, 0.4, 1).mesh, second = fill(ball, 0.4, 1).mesh;
    CHECK(first.elements == second.elements);
    CHECK(std::ranges::equal(first.nodes, second.nodes));
}

TEST_CASE("what is too small for the elements is not lost quietly", "[fill]") {
    const Mesh bubble = box_soup(unit_box).add(box_soup({splat(0.5), splat(0.502)})).mesh();
    CHECK_THAT(only_warning(bubble, 0.25), Mentions("fewer closed cavities") && Mentions("element_size"));
    const Mesh crumb = box_soup(unit_box).add(box_soup({splat(1.5), splat(1.502)})).mesh();
    CHECK_THAT(only_warning(crumb, 0.25), Mentions("fewer separate parts"));
    const Mesh pin = lathed({{0, 0}, {1, 0}, {1, 1}, {0.002, 1}, {0, 2}}, 48);
    CHECK_THAT(only_warning(pin, 0.25), Mentions("lacks a detail") && Mentions(", 2)"));
}

TEST_CASE("a coarse ball gets a warning of its volume, with a size that fixes it", "[fill]") {
    CHECK_THAT(only_warning(unit_sphere, 2), Mentions("less volume") && Mentions("element_size to 0.25 or less"));
    CHECK(total_volume(filled(unit_sphere, 0.25)) == Approx(4 * pi / 3).epsilon(0.02));
}

TEST_CASE("what cannot be filled is refused, with the fix", "[fill]") {
    const auto refusal = [](const Shape& shape, double size) { return message_of([&] { fill(shape, size, 1); }); };
    Soup open = box_soup(unit_box);
    open.triangles.pop_back();
    CHECK_THAT(refusal(open.mesh(), 0.25), Mentions("shape") && Mentions("close its holes"));
    CHECK_THAT(refusal(Plane{}, 0.25), Mentions("use a box"));
    for (const Shape& shape : std::vector<Shape>{unit_box, unit_sphere, box_soup(unit_box).mesh()}) {
        CHECK_THAT(refusal(shape, 1e-4), Mentions("element_size") && Mentions("make it larger"));
    }
    CHECK_THAT(refusal(box_soup({{0, 0, 0}, {1, 1, 1e-5}}).mesh(), 0.5), Mentions("too thin"));
}
