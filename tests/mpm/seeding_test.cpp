#include "mpm/sources/seeding.h"
#include "pliant/sampling/points.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <map>

using namespace pl;

namespace {

struct Filled {
    std::vector<Vec3> points;
    double volume = 0;
    Vec3 center;
    std::size_t scratch_bytes = 0;
};

/// With cells of size 1.
Filled fill(const Shape& shape, const Device& device = Device::cpu(), Index per_cell = 8) {
    const auto executor = make_executor(device);
    Scratch scratch(*executor);
    const mpm::Seeds seeds = mpm::seed(PlacedShape(*executor, shape), 1, even_pattern(*executor, per_cell, 0), scratch);
    Filled filled{{}, seeds.volume, seeds.center, scratch.bytes()};
    const auto cells = seeds.places.download<mpm::Cell>("cell");
    const auto initial_offsets = seeds.places.download<mpm::Vec3f>("initial_offset");
    for (std::size_t i = 0; i < cells.size(); ++i) {
        filled.points.push_back(cast<double>(cells[i]) + cast<double>(initial_offsets[i]));
    }
    return filled;
}

double count(const Filled& filled) {
    return static_cast<double>(filled.points.size());
}

} // namespace

TEST_CASE("every cell inside a body has exactly its share of particles, and none lies outside", "[device]") {
    const Device device = EACH_DEVICE();
    const Sphere ball{{-3.2, 0.4, 17}, 5.3};
    for (const Index per_cell : {1, 8, 27}) {
        const Filled filled = fill(ball, device, per_cell);
        std::map<std::array<double, 3>, Index> counts;
        double furthest = 0;
        for (const Vec3& point : filled.points) {
            ++counts[{floor(point.x), floor(point.y), floor(point.z)}];
            furthest = max(furthest, distance(point, ball.center));
        }
        int inner = 0, uneven = 0;
        for (int n = 0; n < 12 * 12 * 12; ++n) {
            const Vec3 cell = floor(ball.center) + cast<double>(Vector3<int>{n / 144 - 6, n / 12 % 12 - 6, n % 12 - 6});
            if (distance(cell + splat(0.5), ball.center) < ball.radius - 0.87) {
                ++inner;
                uneven += counts[{cell.x, cell.y, cell.z}] == per_cell ? 0 : 1;
            }
        }
        CHECK(inner > 300);
        CHECK(uneven == 0);
        CHECK(furthest <= ball.radius);
        CHECK(filled.volume == Approx(4 * std::numbers::pi / 3 * std::pow(ball.radius, 3)));
        CHECK(count(filled) == Approx(per_cell * filled.volume).epsilon(0.02));
        CHECK(distance(filled.center, ball.center) < 0.1);
    }
}

TEST_CASE("a mesh gets the same particles as the shape that it describes", "[device]") {
    const Device device = EACH_DEVICE();
    const Box box{{0.3, 0.1, -4}, {9, 7.7, 6.2}};
    const Transform turned{.rotate = {{1, 2, 3}, 40}};
    CHECK((fill({box_soup(box).mesh(), turned}, device).points == fill({box, turned}).points));
}

TEST_CASE("a mesh with holes is filled as if they were capped") {
    Soup soup = sphere_soup({{}, 12}, 24);
    const double whole = count(fill(soup.mesh()));
    soup.triangles.erase(soup.triangles.begin(), soup.triangles.begin() + 192); // All within 15 degrees of a pole.
    soup.triangles.erase(soup.triangles.begin() + 900, soup.triangles.begin() + 904);
    const Filled filled = fill(soup.mesh());
    CHECK(count(filled) == Approx(whole).epsilon(0.003));
    CHECK(filled.volume == count(filled) / 8);
}

TEST_CASE("a cavity stays empty, and shells that overlap count once") {
    const Filled hollow = fill(box_soup({splat(0.0), splat(12.0)}).add(box_soup({splat(2.0), splat(10.0)})).mesh());
    CHECK(count(hollow) == 8 * (1728 - 512));
    const Filled joined = fill(box_soup({splat(0.0), splat(6.3)}).add(box_soup({splat(3.0), splat(9.0)})).mesh());
    CHECK(joined.volume == Approx(6.3 * 6.3 * 6.3 + 216 - 3.3 * 3.3 * 3.3).epsilon(1e-7));
    CHECK(count(joined) == Approx(8 * joined.volume).epsilon(0.02));
}

TEST_CASE("a thin rod at an angle to the grid costs no more than its own size") {
    const Filled rod = fill(Cylinder{{}, {2000, 1711, 2303}, 1}); // Its bounding box has 8e9 cells.
    CHECK(count(rod) == Approx(8 * rod.volume).epsilon(0.02));
    CHECK(rod.scratch_bytes < 200 * rod.points.size());
}
