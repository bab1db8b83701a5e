#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

/// Gravity that is turned on slowly enough to leave little ringing.
Keyed<Vec3> gently(const Vec3& gravity, double time) {
    return Keyed<Vec3>::from_keys({{0, {}}, {time, gravity}});
}

Bounds bounds_of(const Simulation& simulation) {
    Bounds bounds;
    const Snapshot snapshot = simulation.snapshot();
    for (const Vec3& point : snapshot.bodies[0].points) {
        bounds = bounds.with(point);
    }
    return bounds;
}

} // namespace

TEST_CASE("a block on a slope obeys Coulomb's law, whatever the step and the floor's lie") {
    for (const auto& [degrees, friction, step] :
         {std::tuple{30.0, 0.3, 1.0}, {30.0, 0.3, 2e-5}, {17.0, 0.0, 1.0}, {45.0, 0.7, 1.0}, {20.0, 0.6, 1.0}}) {
        CAPTURE(degrees, friction, step);
        const Transform tilt{.rotate = {{0, 0, 1}, -degrees}};
        Scene scene = block_scene({.time = {.step = step}, .gravity = {0, -g, 0}},
                                  {.shape = {Box{{}, {0.08, 0.03, 0.04}}, tilt}, .material = rubber});
        scene.add_collider({.name = "slope", .shape = {Plane{}, tilt}, .friction = friction});
        Simulation simulation(scene);
        simulation.advance_to(0.05); // Until then its vibration is as fast as its sliding, and parts of it stick.
        const Vec3 before = simulation.totals(first_body).momentum;
        simulation.advance_to(0.25);
        const double angle = degrees * std::numbers::pi / 180;
        const Totals totals = simulation.totals(first_body);
        // It still vibrates against the slope, and friction has taken its share of that impulse too.
        const Vec3 down{std::cos(angle), -std::sin(angle), 0}, normal{std::sin(angle), std::cos(angle), 0};
        const double acceleration = dot(totals.momentum - before, down + friction * normal) / totals.mass / 0.2;
        CHECK(acceleration == Approx(max(0.0, g * (std::sin(angle) - friction * std::cos(angle)))).margin(0.005 * g));
    }
}

TEST_CASE("a dropped block lands on the surface itself, wherever that lies in a cell") {
    for (const double height : {0.0, 0.002, 0.005, 0.009}) {
        CAPTURE(height);
        Scene scene = block_scene({.gravity = {0, -g, 0}},
                                  {.shape = {block_shape, {.translate = {0, 0.03, 0}}}, .material = rubber});
        scene.add_collider({.name = "floor", .shape = Plane{{0, height, 0}}});
        Simulation simulation(scene);
        double lowest = HUGE_VAL;
        for (int frame = 0; frame < 50; ++frame) {
            simulation.advance_to(0.05 + 0.001 * frame);
            lowest = min(lowest, bounds_of(simulation).min.y);
        }
        CHECK(lowest - height > -1e-5);
        CHECK(lowest - height < 0.0015);
    }
}

TEST_CASE("supports of every shape share a weight as statics says") {
    // A beam from x = 0 to 0.2 rests on supports at x = 0.02 and 0.14, so they carry 1/3 and 2/3 of it.
    const Box pad{{-0.012, -0.03, -0.05}, {0.012, 0, 0.1}};
    for (const Shape::Form& form : {Shape::Form{Cylinder{{0, -0.02, -0.05}, {0, -0.02, 0.1}, 0.02}}, Shape::Form{pad},
                                    Shape::Form{box_soup(pad).mesh()}}) {
        CAPTURE(form.index());
        Scene scene = block_scene({.gravity = gently({0, -g, 0}, 0.2)},
                                  {.shape = Box{{}, {0.2, 0.04, 0.03}}, .material = NeoHookean{1000, 4e6, 0.3}});
        Shape support;
        support.form = form;
        for (const double x : {0.02, 0.14}) {
            support.transform.translate.x = x;
            scene.add_collider({.name = std::to_string(x), .shape = support, .friction = 0.5});
        }
        Simulation simulation(scene);
        simulation.advance_to(0.25);
        simulation.advance_to(0.45);
        const Totals beam = simulation.totals(first_body);
        const Reaction left = simulation.reaction(ColliderId{0}), right = simulation.reaction(ColliderId{1});
        const Vec3 weight{0, g * beam.mass, 0};
        CHECK(distance(left.force + right.force, weight) < 0.02 * weight.y);
        CHECK(distance(left.torque + right.torque, cross(beam.center, weight)) < 0.02 * 0.1 * weight.y);
        CHECK(left.force.y / weight.y == Approx(1.0 / 3).margin(0.07)); // A flat pad may press anywhere on its width.
    }
}

TEST_CASE("a container holds a body that is thrown into its corner", "[device]") {
    const Device device = EACH_DEVICE();
    const Box room{splat(-0.013), splat(0.1)};
    for (const Shape& shape :
         {Shape{room}, Shape{box_soup(room).mesh()}, Shape{Cylinder{{0.02, -0.013, 0.02}, {0.02, 0.1, 0.02}, 0.033}}}) {
        CAPTURE(shape.form.index());
        Scene scene = block_scene({}, {.velocity = splat(-2.0)});
        scene.add_collider({.name = "room", .shape = shape, .inside_out = true});
        Simulation simulation(scene, device);
        const Vec3 before = simulation.totals(first_body).momentum;
        Vec3 impulse;
        double lowest = 0;
        for (int frame = 1; frame <= 10; ++frame) {
            simulation.advance_to(0.002 * frame);
            impulse += 0.002 * simulation.reaction(first_collider).force;
            const Vec3 low = bounds_of(simulation).min;
            lowest = min(lowest, min(low.x, min(low.y, low.z)));
        }
        const Vec3 momentum = simulation.totals(first_body).momentum;
        CHECK(lowest > -0.0135);
        CHECK(min(momentum.x, min(momentum.y, momentum.z)) > 0);
        CHECK(distance(momentum - before, impulse) < 1e-4 * length(impulse));
    }
}

TEST_CASE("a sticky collider catches what is thrown at it") {
    const double height = GENERATE(-0.01, -0.0137), speed = GENERATE(0.1, 1.0);
    Scene scene = block_scene({}, {.velocity = {0, -speed, 0}});
    scene.add_collider({.name = "glue", .shape = Plane{{0, height, 0}}, .stick = true});
    Simulation simulation(scene);
    simulation.advance_to(0.1 + 0.03 / speed);
    CHECK(bounds_of(simulation).min.y - height < 0.008);
}

TEST_CASE("a sticky collider holds what a plain one lets go") {
    for (const bool stick : {true, false}) {
        Scene scene = block_scene({.gravity = {0, g, 0}});
        scene.add_collider({.name = "ceiling", .shape = Plane{}, .friction = 1, .stick = stick});
        Simulation simulation(scene);
        const double start = simulation.totals(first_body).center.y;
        simulation.advance_to(0.1);
        CHECK(simulation.totals(first_body).center.y - start == Approx(stick ? 0 : g * 0.005).margin(5e-4));
    }
}
