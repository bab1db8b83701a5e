#include "geometry/affine.h"
#include "geometry/placed_shape.h"
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

const Transform askew{.scale = {2, -0.5, 1.5}, .rotate = {{1, 2, 3}, 50, {0.2, 0, 0.1}}, .translate = {0.3, -0.2, 0.1}};

} // namespace

TEST_CASE("a transform scales, then rotates, then translates") {
    const Affine place =
        Affine::from({.scale = {2, 1, 1}, .rotate = {{0, 0, 5}, 90, {1, 0, 0}}, .translate = {0, 0, 7}});
    CHECK(distance(place({1, 0, 0}), {1, 1, 7}) < 1e-14);
}

TEST_CASE("distances to plain shapes are those worked out by hand") {
    const auto executor = make_executor(Device::cpu(1));
    const auto check = [&](const Shape& shape, const Vec3& point, double value, const Vec3& normal) {
        for (const double side : {1, -1}) {
            const Distance found = PlacedShape(*executor, shape, side < 0).solid().distance(point, HUGE_VAL);
            CHECK(found.value == Approx(side * value));
            CHECK(distance(found.normal, side * normal) < 1e-12);
        }
    };
    check(Sphere{{1, 0, 0}, 2}, {4, 4, 0}, 3, {0.6, 0.8, 0});
    check(Plane{{0, 1, 0}, {0, 3, 4}}, {9, 1, -5}, -4, {0, 0.6, 0.8});
    check({Plane{{1, 0, 0}, {1, 1, 0}}, {.scale = {3, 4, 1}}}, {0, 0, 0}, -2.4, {0.8, 0.6, 0});
    check(Box{{0, 0, 0}, {4, 1, 2}}, {3.7, 0.6, 1}, -0.3, {1, 0, 0});
    check(Box{{0, 0, 0}, {4, 1, 2}}, {5, 3, -2}, 3, Vec3{1, 2, -2} / 3);
    check(Cylinder{{0, 0, 0}, {0, 4, 0}, 1}, {4, 8, 0}, 5, {0.6, 0.8, 0});
    check(Cylinder{{0, 0, 0}, {0, 4, 0}, 1}, {0, 2, 0.75}, -0.25, {0, 0, 1});
}

TEST_CASE("a box and its mesh agree everywhere, under a mirroring transform") {
    const auto executor = make_executor(Device::cpu(1));
    const Box box{{-0.3, -0.6, -0.2}, {0.4, 0.5, 0.6}};
    const PlacedShape plain(*executor, {box, askew}), meshed(*executor, {box_soup(box).mesh(), askew});
    CHECK(meshed.volume() == Approx(plain.volume()));
    CHECK(meshed.area() == Approx(plain.area()));
    CHECK(distance(meshed.bounds().max, plain.bounds().max) < 1e-12);
    Random random;
    for (int trial = 0; trial < 300; ++trial) {
        const Vec3 point = plain.bounds().center() + random.vector();
        const Distance a = plain.solid().distance(point, HUGE_VAL), b = meshed.solid().distance(point, HUGE_VAL);
        CHECK(a.value == Approx(b.value).epsilon(0).margin(1e-12));
        CHECK(distance(a.normal, b.normal) < 1e-9);
    }
}

TEST_CASE("stretched round shapes have the volume and bounds that sampling finds, and never overstate a distance") {
    const auto executor = make_executor(Device::cpu(1));
    Random random;
    for (const Shape& shape :
         {Shape{Sphere{{0.1, 0, 0}, 0.7}, askew}, Shape{Cylinder{{0, 0, 0}, {0.5, 0.6, 0.2}, 0.4}, askew}}) {
        const PlacedShape placed(*executor, shape);
        const Solid& solid = placed.solid();
        const double half = max_norm(placed.bounds().size());
        const Vec3 outside = placed.bounds().center() + 0.6 * half * normalized(Vec3{1, 1, -1});
        constexpr int samples = 60'000;
        double inside = 0, beyond_bounds = 0, nearest = HUGE_VAL;
        for (int i = 0; i < samples; ++i) {
            if (const Vec3 point = placed.bounds().center() + random.vector(0.6 * half); solid.cover(point) > 0) {
                ++inside;
                beyond_bounds += placed.bounds().squared_distance(point);
                nearest = min(nearest, distance(point, outside));
            }
        }
        CHECK(inside / samples * std::pow(1.2 * half, 3) == Approx(placed.volume()).epsilon(0.05));
        CHECK(beyond_bounds == 0);
        CHECK(solid.distance(outside, HUGE_VAL).value <= nearest);
    }
}

TEST_CASE("the walls of a container together are the container") {
    const auto executor = make_executor(Device::cpu(1));
    Random random;
    for (const Shape& shape :
         {Shape{Box{splat(-0.4), splat(0.5)}, askew}, Shape{Cylinder{{}, {0.5, 0.6, 0.2}, 0.5}, askew}}) {
        const PlacedShape container(*executor, shape, true);
        for (int trial = 0; trial < 300; ++trial) {
            const Vec3 point = container.bounds().center() + random.vector();
            int covers = 0;
            for (const Solid& wall : container.pieces()) {
                covers += wall.cover(point);
            }
            CHECK((covers > 0) == (container.solid().cover(point) > 0));
        }
    }
}
