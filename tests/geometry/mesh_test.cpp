#include "geometry/affine.h"
#include "geometry/oriented_tree.h"
#include "geometry/polygon.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <numeric>

using namespace pl;

namespace {

Soup cube(double low, double high) {
    return box_soup({splat(low), splat(high)});
}

Soup flipped(Soup soup, double share) {
    Random random;
    for (Triangle& triangle : soup.triangles) {
        if (random.uniform(0, 1) < share) {
            std::swap(triangle[0], triangle[1]);
        }
    }
    return soup;
}

/// Gives each triangle vertices of its own, each moved by up to `noise`.
Soup unwelded(const Soup& soup, double noise) {
    Random random;
    Soup loose;
    for (const Triangle& triangle : soup.triangles) {
        const auto [a, b, c] = facet_of(soup.vertices, triangle);
        loose.add({{a + random.vector(noise), b + random.vector(noise), c + random.vector(noise)}, {{0, 1, 2}}});
    }
    return loose;
}

} // namespace

TEST_CASE("repeated vertices are welded, at any scale") {
    for (const double size : {1e-9, 1.0, 1e9}) {
        const Mesh mesh = unwelded(cube(size, 3 * size), 5e-8 * size).mesh();
        CHECK(mesh.vertices().size() == 8);
        CHECK(mesh.closed());
        CHECK(mesh.volume() / (size * size * size) == Approx(8));
    }
    const Mesh ball = sphere_soup({{}, 1}, 10).mesh();
    CHECK(ball.vertices().size() == 2 + 9 * 20);
    CHECK(ball.triangles().size() == 2 * ball.vertices().size() - 4); // Euler's formula
    CHECK(ball.closed());
}

TEST_CASE("winding is corrected shell by shell, and a shell inside another is a cavity") {
    for (const double share : {0.0, 0.5, 1.0}) {
        CAPTURE(share);
        CHECK(flipped(cube(0, 1).add(flipped(cube(2, 4), 1)), share).mesh().volume() == Approx(1 + 8));
        CHECK(flipped(cube(0, 5).add(cube(1, 4)), share).mesh().volume() == Approx(125 - 27));
        CHECK(flipped(cube(2, 3).add(cube(0, 5)).add(cube(1, 4)), share).mesh().volume() == Approx(125 - 27 + 1));
        CHECK(flipped(cube(0, 5).add(cube(3, 6)), share).mesh().volume() == Approx(125 + 27 - 8)); // It sticks out.
    }
}

TEST_CASE("solids that share a face or an edge, and doubled faces, keep their volume") {
    CHECK(cube(0, 1).add(box_soup({{1, 0, 0}, {2, 1, 1}})).mesh().volume() == Approx(2));
    CHECK(cube(0, 1).add(box_soup({{1, 1, 0}, {2, 2, 1}})).mesh().volume() == Approx(2));
    CHECK(cube(0, 1).add(flipped(box_soup({{1, 1, 0}, {3, 2, 1}}), 1)).mesh().volume() == Approx(3));
    CHECK(cube(0, 2).add(cube(0, 2)).mesh().volume() == Approx(8));
    CHECK(cube(0, 2).add(flipped(cube(0, 2), 1)).mesh().volume() == Approx(8));
}

TEST_CASE("two-sided triangles among one-sided ones count once, unless they enclose nothing") {
    const auto with_backs = [](Soup soup, std::size_t count) {
        for (std::size_t t = 0; t < count; ++t) {
            const auto [a, b, c] = soup.triangles[t];
            soup.triangles.push_back({a, c, b});
        }
        return soup;
    };
    const Soup hollow = cube(0, 3).add(flipped(cube(1, 2), 1));
    for (const auto& [soup, volume] : {std::pair{cube(0, 1).add(with_backs(cube(2, 4), 12)), 9.0},
                                       {with_backs(cube(0, 2), 2), 8.0},
                                       {cube(0, 2).add(with_backs(cube(1.5, 3.5), 12)), 15.875},
                                       {cube(0, 2).add(with_backs(box_soup({{2, 0.5, 0.5}, {3, 1.5, 1.5}}), 12)), 9.0},
                                       {with_backs(cube(0, 2), 11), 8.0},
                                       {Soup(hollow).add(cube(1, 2)), 27.0}}) {
        const Mesh mesh = soup.mesh();
        CHECK((mesh.closed() && mesh.warnings().empty()));
        CHECK(mesh.volume() == Approx(volume));
    }
    const Mesh finned = cube(0, 1).add(with_backs({{{0, 0, 0}, {1, 0, 0}, {0, -1, -1}}, {{0, 1, 2}}}, 1)).mesh();
    CHECK(finned.closed());
    CHECK_THAT(finned.warnings().at(0), Mentions("1 two-sided"));
    const Soup square{{{2, 0, 0}, {3, 0, 0}, {3, 1, 0}, {2, 1, 0}}, {{0, 1, 2}, {0, 2, 3}, {1, 0, 3}, {1, 3, 2}}};
    CHECK_THAT(cube(0, 1).add(square).mesh().warnings().at(0), Mentions("no volume"));
}

TEST_CASE("a shell that is not taken as it is wound brings a warning") {
    const auto warnings = [](const Soup& other) { return cube(0, 4).add(other).mesh().warnings(); };
    CHECK(warnings(flipped(cube(1, 2), 1)).empty());
    CHECK(warnings(flipped(cube(5, 6), 1)).empty());
    CHECK(warnings(cube(3, 6)).empty());
    CHECK_THAT(warnings(cube(1, 2)).at(0), Mentions("taken as a cavity"));
    CHECK_THAT(warnings(flipped(box_soup({{1, 1, -1}, {2, 2, 5}}), 1)).at(0), Mentions("taken as solid"));

    const Simulation simulation(block_scene({.mpm = {0.5}}, {.shape = cube(0, 4).add(cube(1, 2)).mesh()}));
    CHECK_THAT(simulation.warnings().at(0), Mentions("mesh of body") && Mentions("taken as a cavity"));
}

TEST_CASE("a surface with holes or cracks is open, and still faces outward") {
    Soup holed = flipped(sphere_soup({{5, 5, 5}, 1}, 20), 0.7);
    holed.triangles.erase(holed.triangles.begin() + 800, holed.triangles.begin() + 806);
    for (const Soup& soup : {holed, flipped(unwelded(sphere_soup({{5, 5, 5}, 1}, 20), 1e-4), 1)}) {
        CHECK_FALSE(soup.mesh().closed());
        CHECK(soup.mesh().volume() == Approx(4.19).epsilon(0.03));
    }
}

TEST_CASE("a mesh that makes no sense is refused") {
    CHECK_THAT(message_of([] { Mesh({{}, {}, {}}, {{0, 1, 3}}); }), Mentions("vertex 3"));
    CHECK_THAT(message_of([] { Mesh({{}, {1, 0, 0}, {0, NAN, 0}}, {{0, 1, 2}}); }), Mentions("finite"));
    CHECK_THAT(message_of([] { Mesh({{}, {}, {}}, {{0, 1, 2}}); }), Mentions("no triangles"));
    CHECK_THAT(message_of([] { Mesh({}, {}); }), Mentions("no triangles"));
}

TEST_CASE("a concave polygon is covered once, from whichever corner it starts") {
    const std::vector<Vec3> comb{{0, 0, 0}, {5, 0, 0}, {5, 3, 0}, {4, 3, 0}, {4, 1, 0}, {3, 1, 0},
                                 {3, 3, 0}, {2, 3, 0}, {2, 1, 0}, {1, 1, 0}, {1, 3, 0}, {0, 3, 0}};
    std::vector<Index> corners(comb.size());
    std::iota(corners.begin(), corners.end(), 0);
    for (std::size_t start = 0; start < comb.size(); ++start) {
        std::rotate(corners.begin(), corners.begin() + 1, corners.end());
        std::vector<Triangle> triangles;
        triangulate(comb, corners, triangles);
        double area = 0;
        for (const Triangle& triangle : triangles) {
            area += length(facet_of(comb, triangle).area_vector());
        }
        CHECK(triangles.size() == 10);
        CHECK(area == Approx(11));
    }
}

TEST_CASE("oriented boxes give the distances of a search through all triangles, and the inside of a thin tube") {
    constexpr Index sides = 200;
    const Affine place = Affine::from({.rotate = Rotation{{1, 2, 3}, GENERATE(0.0, 37.0), {}}});
    Soup tube;
    for (Index v = 0; v < 4 * sides; ++v) {
        const Index side = v / 4, next = side * 4 + (v + 1) % 4;
        const double angle = 2 * std::numbers::pi * side / sides, radius = v % 4 < 2 ? 1 : 0.95;
        tube.vertices.push_back(
            place({radius * std::cos(angle), radius * std::sin(angle), v % 4 % 3 > 0 ? 1.0 : -1.0}));
        tube.triangles.push_back({v, (v + 4) % (4 * sides), (next + 4) % (4 * sides)});
        tube.triangles.push_back({v, (next + 4) % (4 * sides), next});
    }
    const OrientedTree tree(tube.vertices, tube.triangles);
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        const double angle = random.uniform(0, 7), radius = random.uniform(0.85, 1.1), z = random.uniform(-1.2, 1.2);
        const Vec3 point = place({radius * std::cos(angle), radius * std::sin(angle), z});
        double nearest = HUGE_VAL;
        for (const Facet& facet : tree.facets()) {
            nearest = min(nearest, distance(point, closest_point(facet, point)));
        }
        CHECK(tree.nearest(point, HUGE_VAL).distance == Approx(nearest).epsilon(1e-12));
        CHECK(tree.is_within(point, 1.001 * nearest));
        CHECK_FALSE(tree.is_within(point, 0.999 * nearest));
        if (nearest > 2e-4) { // The sides are that far from the circles.
            CHECK(tree.encloses(point) == (radius > 0.95 && radius < 1 && abs(z) < 1));
        }
    }
}

TEST_CASE("a point is inside or not, even if the rays from it pass through vertices") {
    const Vec3 rays[] = {{0.5377, 0.6831, 0.4943}, {-0.7219, 0.3163, 0.6155}, {0.3571, -0.8291, 0.4302}};
    const Mesh corner({rays[0], rays[1], rays[2], {0, 0, -1}}, {{0, 1, 2}, {1, 0, 3}, {2, 1, 3}, {0, 2, 3}});
    const OrientedTree tree(corner.vertices(), corner.triangles());
    CHECK(tree.encloses({}));
    CHECK_FALSE(tree.encloses(-2 * rays[0]));
}

TEST_CASE("the tree's winding numbers and distances match a sum over all triangles") {
    const Mesh mesh = sphere_soup({{}, 1}, 12).add(box_soup({{1.2, -1, -1}, {1.3, 1, 1}})).mesh();
    const FacetTree tree(mesh.vertices(), mesh.triangles());
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        const Vec3 point = random.vector(1.5);
        double angle = 0, nearest = HUGE_VAL;
        for (const Facet& facet : tree.facets) {
            angle += solid_angle(facet, point);
            nearest = min(nearest, distance(point, closest_point(facet, point)));
        }
        CHECK(tree.view().winding_number(point) == Approx(angle / (4 * std::numbers::pi)).margin(0.05));
        CHECK(tree.view().nearest(point, HUGE_VAL).distance == Approx(nearest));
    }
}
