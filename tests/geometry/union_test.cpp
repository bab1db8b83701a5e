// Surfaces whose shells cross, touch or nest, against volumes that are known exactly.
#include "geometry/affine.h"
#include "geometry/facet_tree.h"
#include "geometry/meshing/fill.h"
#include "geometry/placed_shape.h"
#include "geometry/tet_topology.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <algorithm>

using namespace pl;

namespace {

Soup inverted(Soup soup) {
    std::ranges::for_each(soup.triangles, [](Triangle& triangle) { std::swap(triangle[0], triangle[1]); });
    return soup;
}

Soup moved(Soup soup, const Transform& transform) {
    std::ranges::transform(soup.vertices, soup.vertices.begin(), Affine::from(transform));
    return soup;
}

Soup in_single_precision(Soup soup) {
    std::ranges::for_each(soup.vertices, [](Vec3& vertex) { vertex = cast<double>(cast<float>(vertex)); });
    return soup;
}

/// The surface of a box, on a grid of this spacing.
Soup gridded_box(const Box& box, double spacing) {
    const Mesh mesh(fill(box, spacing, 1).mesh);
    return {mesh.vertices(), mesh.triangles()};
}

double signed_volume(const Soup& soup) {
    double volume = 0;
    for (const Triangle& triangle : soup.triangles) {
        volume += facet_of(soup.vertices, triangle).volume_from({});
    }
    return volume;
}

/// Boxes with whole coordinates, so that many of their faces are coplanar, and the unit cubes that they cover.
std::pair<Soup, double> random_boxes(Random& random, int count) {
    Soup soup;
    std::array<bool, 216> covered{};
    for (int b = 0; b < count; ++b) {
        Box box;
        for (int axis = 0; axis < 3; ++axis) {
            box.min[axis] = std::floor(random.uniform(0, 3));
            box.max[axis] = box.min[axis] + 3 + (axis == b % 3 ? 1 : 0) - (axis == (b + 1) % 3 ? b / 3 + 1 : 0);
        }
        soup.add(box_soup(box));
        for (int cube = 0; cube < 216; ++cube) {
            const Vec3 center = cast<double>(Vector3<int>{cube % 6, cube / 6 % 6, cube / 36}) + splat(0.5);
            covered[cube] = covered[cube] || Bounds{box.min, box.max}.squared_distance(center) == 0;
        }
    }
    return {soup, static_cast<double>(std::ranges::count(covered, true))};
}

/// Checks the volume of the surface, and that of the elements that fill it.
Tetrahedra check_filling(const Soup& soup, double size, double volume, double tolerance) {
    CHECK(soup.mesh().volume() == Approx(volume).epsilon(1e-6));
    auto [mesh, warnings] = fill(soup.mesh(), size, 1);
    INFO((warnings.empty() ? "" : warnings[0]));
    CHECK(warnings.empty());
    CHECK(Mesh(mesh).volume() == Approx(volume).epsilon(tolerance));
    return mesh;
}

const Transform oblique{.rotate = {{1, 2, 3}, 37, {}}, .translate = {0.3, -0.2, 0.1}};

} // namespace

TEST_CASE("crossing boxes have the volume of their union, at any angle and scale", "[union]") {
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        const auto [soup, volume] = random_boxes(random, 2 + trial % 4);
        CHECK(soup.mesh().volume() == Approx(volume).epsilon(1e-7));
        CHECK(inverted(soup).mesh().volume() == Approx(volume).epsilon(1e-7));
        CHECK(in_single_precision(moved(soup, oblique)).mesh().volume() == Approx(volume).epsilon(1e-6));
        const double unit = trial % 2 == 0 ? 1e-6 : 1e6;
        const Soup far = moved(soup, {splat(unit), oblique.rotate, splat(1e4 * unit)});
        CHECK(far.mesh().volume() / (unit * unit * unit) == Approx(volume).epsilon(1e-7));
    }
}

TEST_CASE("a shell that sticks out of another is solid, however little of it does", "[union]") {
    const Soup block = box_soup({splat(0.0), splat(4.0)});
    CHECK(Soup(block).add(inverted(box_soup({splat(3.0), splat(5.0)}))).mesh().volume() == Approx(71).epsilon(1e-7));
    // The block's bounding box holds this one, and so does the block itself but for one corner.
    const Soup spike{{{1, 1, 1}, {3, 1, 1}, {1, 3, 1}, {2, 2, 4.3}}, {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}};
    const double tip = 2.2 * std::pow(0.3 / 3.3, 3);
    CHECK(moved(Soup(block).add(spike), oblique).mesh().volume() == Approx(64 + tip).epsilon(1e-7));
}

TEST_CASE("a shell that is wound inward stays a cavity if it only just breaks through the wall", "[union]") {
    for (const double height : {4.3, 7.0}) { // The centre of each facet is inside the block for both.
        const Soup spike{{{1, 1, 1}, {3, 1, 1}, {1, 3, 1}, {2, 2, height}},
                         {{0, 1, 2}, {0, 3, 1}, {1, 3, 2}, {2, 3, 0}}};
        const double whole = 2 * (height - 1) / 3, tip = whole * std::pow((height - 4) / (height - 1), 3);
        CHECK(box_soup({splat(0.0), splat(4.0)}).add(spike).mesh().volume() ==
              Approx(height < 5 ? 64 - whole + tip : 64 + tip).epsilon(1e-7));
    }
}

TEST_CASE("a shell that only two others together hide is a cavity if it is wound as one", "[union]") {
    const Soup halves = box_soup({{0, 0, 0}, {3, 4, 4}}).add(box_soup({{3, -1, -1}, {6, 5, 5}}));
    const Soup inner = box_soup({{2, 1, 1}, {4, 3, 3}});
    CHECK(Soup(halves).add(inner).mesh().volume() == Approx(48 + 108).epsilon(1e-7));
    CHECK(Soup(halves).add(inverted(inner)).mesh().volume() == Approx(48 + 108 - 8).epsilon(1e-7));
}

TEST_CASE("cavities that cross each other are one, and a part that reaches into a cavity fills it", "[union]") {
    const bool inward = GENERATE(false, true);
    const auto cavity = [&](const Box& box) { return inward ? inverted(box_soup(box)) : box_soup(box); };
    const Soup hollow = box_soup({splat(0.0), splat(6.0)}).add(cavity({splat(1.0), splat(4.0)}));
    check_filling(Soup(hollow).add(cavity({splat(3.0), splat(5.0)})), 0.7, 216 - 27 - 8 + 1, 1e-6);
    check_filling(Soup(hollow).add(box_soup({{2, 2, -1}, {3, 3, 2}})), 0.7, 216 - 27 + 1 + 1, 1e-6);
}

TEST_CASE("a cavity whose walls cross stays a cavity", "[union]") {
    Soup cavity = gridded_box({{1, 1, 1}, {5, 2, 5}}, 1);
    for (Vec3& vertex : cavity.vertices) { // Its ceiling slopes from 1 above its floor to 1 below, over the last cell.
        vertex.y = vertex.x == 5 && vertex.y == 2 ? 0 : vertex.y;
    }
    for (const Soup& wound : {cavity, inverted(cavity)}) {
        const Mesh mesh = box_soup({splat(-1.0), splat(6.0)}).add(wound).mesh();
        CHECK(mesh.volume() == Approx(343 - 4 * 3.25).epsilon(1e-7));
    }
}

TEST_CASE("a shell that passes through itself counts the overlap once", "[union]") {
    // A square tube along a path that crosses itself at the origin, and goes on for 2 beyond that each way.
    const std::vector<Vec3> left{{-2, 0.5, 0}, {2.5, 0.5, 0}, {2.5, 2.5, 0}, {0.5, 2.5, 0}, {0.5, -2, 0}};
    const std::vector<Vec3> right{{-2, -0.5, 0}, {3.5, -0.5, 0}, {3.5, 3.5, 0}, {-0.5, 3.5, 0}, {-0.5, -2, 0}};
    Soup tube{{}, {{0, 1, 2}, {0, 2, 3}, {16, 18, 17}, {16, 19, 18}}};
    for (Index p = 0; p < 5; ++p) {
        tube.vertices.insert(tube.vertices.end(),
                             {left[p], right[p], right[p] + Vec3{0, 0, 1}, left[p] + Vec3{0, 0, 1}});
        for (Index side = 0; p > 0 && side < 4; ++side) {
            const Index a = 4 * p + side, b = 4 * p + (side + 1) % 4;
            tube.triangles.insert(tube.triangles.end(), {{a, b, b - 4}, {a, b - 4, a - 4}});
        }
    }
    check_filling(tube, 0.5, 5 + 3 + 3 + 5 - 1, 1e-6);
}

TEST_CASE("shells that share triangles are closed, and have the volume of their union", "[union]") {
    Soup row;
    for (const double start : {0, 2, 4}) {
        row.add(gridded_box({{start, 0, 0}, {start + 6, 2, 2}}, 1));
        CHECK(row.mesh().closed());
        check_filling(row, 1, 4 * (start + 6), 1e-6);
    }
}

TEST_CASE("a fine surface is searched for overlaps too, even one that is small and far from the rest", "[union]") {
    const Soup ball = sphere_soup({{}, 1}, 40);
    CHECK(ball.mesh().volume() == Approx(signed_volume(ball)).epsilon(1e-12));
    const Soup sunk = Soup(ball).add(box_soup({{-2, -2, 0}, {2, 2, 2}})); // The ball is symmetric about z = 0.
    CHECK(moved(sunk, oblique).mesh().volume() == Approx(32 + signed_volume(ball) / 2).epsilon(1e-7));
    const Soup pair = box_soup({splat(0.0), splat(0.2)}).add(box_soup({splat(0.1), splat(0.3)}));
    CHECK(moved(pair, {.translate = {100, 0, 0}}).add(ball).mesh().volume() ==
          Approx(signed_volume(ball) + 0.015).epsilon(1e-7));
}

TEST_CASE("elements fill the union of shells that cross or touch, as one piece", "[union]") {
    Random random;
    for (int trial = 0; trial < 6; ++trial) {
        CAPTURE(trial);
        const auto [soup, volume] = random_boxes(random, 2 + trial % 2);
        check_filling(trial < 3 ? soup : in_single_precision(moved(soup, oblique)), 0.8, volume, 1e-5);
    }
    const Soup stack = box_soup({splat(0.0), splat(2.0)}).add(box_soup({{0.5, 0.5, 2}, {1.5, 1.5, 3}}));
    CHECK(std::ranges::max(pieces_of(check_filling(in_single_precision(moved(stack, oblique)), 0.5, 9, 1e-5))) == 0);
    const Soup ball = sphere_soup({{}, 1}, 40);
    const Soup sunk = moved(ball, oblique).add(box_soup({{-1.5, -1.5, 0.1}, {1.5, 1.5, 1.5}}));
    check_filling(sunk, 0.25, sunk.mesh().volume(), 0.005);
}

TEST_CASE("as a shape, tetrahedra that overlap have the volume of their union", "[union]") {
    Tetrahedra mesh = fill(Box{splat(0.0), splat(2.0)}, 1, 1).mesh;
    const Tetrahedra other = fill(Box{splat(1.0), splat(3.0)}, 1, 1).mesh;
    for (const Index node : other.elements) {
        mesh.elements.push_back(node + static_cast<Index>(mesh.nodes.size()));
    }
    mesh.nodes.insert(mesh.nodes.end(), other.nodes.begin(), other.nodes.end());
    CHECK(PlacedShape(*make_executor(Device::cpu(1)), Mesh(mesh)).volume() == Approx(15).epsilon(1e-7));
}
