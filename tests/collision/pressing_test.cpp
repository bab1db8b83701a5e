// The forces of solids that are pressed together.
#include "collision/blocks.h"

#include <algorithm>

using namespace pl;

TEST_CASE("each block of a stack carries those above it", "[contact][device]") {
    Scene scene({.time = {.step = 0.05},
                 .gravity = Vec3{0, -g, 0},
                 .contact = {.friction = 0.5},
                 .fem = {Integrator::backward_euler}});
    scene.add_solid(block("lower"));
    scene.add_solid(block("upper", {0.01, 0.1, 0.02}));
    scene.add_collider(floor_with(0.5));
    Simulation simulation = run_to(0.2, scene, EACH_DEVICE());
    simulation.advance_to(0.25);
    CHECK(distance(simulation.reaction(first_collider).force, {0, 2 * g, 0}) < 2e-3 * g);
    CHECK(distance(simulation.contact_force(second_body, first_body), {0, g, 0}) < 2e-3 * g);
    const Snapshot snapshot = simulation.snapshot();
    REQUIRE(snapshot.contacts.size() == 1);
    CHECK(snapshot.contacts[0].body == "lower");
    CHECK(snapshot.contacts[0].force == -simulation.contact_force(second_body, first_body));
    CHECK(crossings(snapshot) == 0);
}

TEST_CASE("a static solid needs no support if it lies on something", "[contact]") {
    const double drop = GENERATE(0.0, 0.004);
    SceneDef def = statics({0, -g, 0});
    def.contact.friction = 0.5;
    Scene scene(def);
    scene.add_solid(block("lower", {0, drop, 0}));
    scene.add_solid(block("upper", {0.02, 0.1 + 2 * drop, 0}));
    scene.add_collider(floor_with(0.5));
    const Simulation simulation = run_to(1, scene);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 2 * g, 1e-3);
    CHECK_WITHIN(simulation.contact_force(second_body, first_body).y, g, 1e-3);
    CHECK(distance(simulation.totals(second_body).center, {0.07, 0.15, 0.05}) < 1e-3);
}

TEST_CASE("a frictionless platen gives a uniform pressure", "[contact]") {
    const int order = GENERATE(1, 2);
    const Shape platen =
        GENERATE(Shape(Plane{{0, 0.1, 0}, {0, -1, 0}}), Shape(Box{{-1, 0.1, -1}, {1, 0.2, 1}}),
                 Shape(box_soup({{-1, 0.1, -1}, {1, 0.2, 1}}).mesh()), Shape(Cylinder{{0, 0.1, 0}, {0, 0.2, 0}, 0.5}));
    CAPTURE(order, platen.form.index());
    Scene scene = solid_scene(statics(), bar(cube.max, 0.05, order), hooke);
    constrain(scene, "x_min", "x");
    constrain(scene, "y_min", "y");
    constrain(scene, "z_min", "z");
    scene.add_collider({.name = "platen", .shape = platen, .motion = {.translate = ramp(Vec3{0, -1e-3, 0})}});
    const Simulation simulation = run_to(1, scene);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, -1e4 * 0.01, 0.002);

    const BodySnapshot body = simulation.snapshot().bodies[0];
    const std::vector<float>& pressures = array_of(body, "contact_pressure");
    for (std::size_t node = 0; node < pressures.size(); ++node) {
        CHECK(pressures[node] == Approx(body.points[node].y > 0.098 ? 1e4 : 0).epsilon(0.02));
    }
}

TEST_CASE("a ball pressed into a block matches Hertz's solution", "[contact]") {
    // A quarter of the block, whose elements grow away from the ball. It is 80 times as wide as the dent.
    const auto grade = [](double x) { return 0.1 * x + 3.9 * std::pow(x, 10); };
    const auto graded = [&](const Vec3& p) { return Vec3{grade(p.x), -grade(1 - p.y), grade(p.z)}; };
    Scene scene(statics());
    scene.add_solid(
        {.name = "block", .shape = Mesh(mapped(bar({1, 1, 1}, 0.125, 1), graded)), .material = hooke, .order = 2});
    constrain(scene, "x_min", "x");
    constrain(scene, "y_min");
    constrain(scene, "z_min", "z");
    const double radius = 1, depth = 0.0025, modulus = 1e6 / (1 - 0.3 * 0.3);
    scene.add_collider(
        {.name = "ball", .shape = Sphere{{0, radius, 0}, radius}, .motion = {.translate = ramp(Vec3{0, -depth, 0})}});
    const Simulation simulation = run_to(1, scene);
    // A finer mesh halves the error.
    CHECK_WITHIN(-4 * simulation.reaction(first_collider).force.y, 4.0 / 3 * modulus * std::pow(depth, 1.5), 0.08);
    const BodySnapshot body = simulation.snapshot().bodies[0];
    CHECK_WITHIN(std::ranges::max(array_of(body, "contact_pressure")),
                 2 / std::numbers::pi * modulus * std::sqrt(depth), 0.15);
}

TEST_CASE("contact is deterministic on any number of threads", "[contact]") {
    Scene scene({.time = {.step = 0.01}, .gravity = Vec3{0, -g, 0}, .contact = {.friction = 0.3}});
    for (int k = 0; k < 2; ++k) {
        scene.add_solid({.name = "ball" + std::to_string(k),
                         .shape = Sphere{{0.02 * k, 0.05 + 0.1 * k, 0}, 0.05},
                         .material = jelly,
                         .order = 1,
                         .element_size = 0.015});
    }
    scene.add_collider(floor_with(0.3));
    const Snapshot one = run_to(0.06, scene, Device::cpu(1)).snapshot();
    const Snapshot three = run_to(0.06, scene, Device::cpu(3)).snapshot();
    REQUIRE(one.contacts.size() == 1);
    CHECK(one.bodies[1].points == three.bodies[1].points);
}

TEST_CASE("bodies that start overlapping are refused, by name and place", "[contact]") {
    Scene scene;
    scene.add_solid(block("outer"));
    SECTION("in part") {
        scene.add_solid(block("other", {0.05, 0.09, 0.05}));
    }
    SECTION("one within the other") {
        scene.add_solid(
            {.name = "other", .shape = Sphere{{0.05, 0.05, 0.05}, 0.02}, .material = rubber, .element_size = 0.02});
    }
    SECTION("in the same place") {
        scene.add_solid(block("other"));
    }
    SECTION("with particles") {
        scene.add_particles({.name = "other", .shape = Sphere{{0.05, 0.1, 0.05}, 0.02}, .material = jelly});
    }
    SECTION("with a collider") {
        scene.add_collider({.name = "other", .shape = Sphere{{0.05, 0.11, 0.05}, 0.02}});
    }
    CHECK_THAT(message_of([&] { Simulation(scene, Device::cpu(1)); }),
               Mentions("\"outer\"") && Mentions("\"other\"") && Mentions("0.0"));
}

TEST_CASE("two bars with unlike meshes close a gap, and press on each other with friction", "[contact]") {
    Scene scene({.time = {.step = 0.25}, .contact = {.friction = 0.5}, .fem = {Integrator::statics}});
    const Linear material{1, 1e6, 0};
    const BodyId a = scene.add_solid(
        {.name = "a", .shape = Box{{0, 0, 0}, {1, 1, 1}}, .material = material, .order = 1, .element_size = 0.5});
    const BodyId b = scene.add_solid({.name = "b",
                                      .shape = Box{{1.02, 0, 0}, {2.02, 1, 1}},
                                      .material = material,
                                      .order = 1,
                                      .element_size = 0.34});
    scene.add_support({.name = "wall", .body = a, .where = Set{"x_min"}});
    scene.add_support(
        {.name = "grip", .body = b, .where = Set{"x_max"}, .motion = {.translate = ramp(Vec3{-0.021, 0, 0})}});
    CHECK_WITHIN(run_to(1, scene).contact_force(b, a).x, 1e6 * 0.001 / 2, 0.03);
}
