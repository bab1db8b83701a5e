// Colliders, supports and loads on particles, against statics and rigid-body mechanics.
#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

Motion moved_by(const Vec3& travel, double end) {
    return {.translate = Keyed<Vec3>::from_keys({{0, {}}, {end, travel}})};
}

double mean_speed(const Simulation& simulation, BodyId body, int axis) {
    return simulation.totals(body).momentum[axis] / simulation.totals(body).mass;
}

} // namespace

TEST_CASE("a piston feels the stress of a uniform state, wherever it is on the grid", "[device]") {
    const Device device = EACH_DEVICE();
    const Vec3 corner = GENERATE(Vec3{}, Vec3{0.003, 0.0077, 0.005});
    Scene scene = block_scene({.mpm = {0.01, 600}},
                              {.shape = Box{corner, corner + splat(0.04)}, .material = NeoHookean{1000, 1e5, 0}});
    scene.add_collider({.name = "piston",
                        .shape = Plane{corner + Vec3{0, 0.04, 0}, {0, -1, 0}},
                        .motion = moved_by({0, -0.004, 0}, 0.03)});
    scene.add_collider({.name = "floor", .shape = Plane{corner}});
    CHECK(settled(scene, 0.08, device).reaction(first_collider).force.y ==
          Approx(5e4 * (0.9 - 1 / 0.9) * 0.04 * 0.04).epsilon(0.015));
}

TEST_CASE("a ball rolls down a slope, the more truly the finer the grid") {
    const auto error = [](double cell) {
        const double slope = 12 * std::numbers::pi / 180;
        Scene scene = block_scene({.gravity = g * Vec3{std::sin(slope), -std::cos(slope), 0}, .mpm = {cell}},
                                  {.shape = Sphere{{0, 0.04, 0}, 0.04}, .material = rubber});
        scene.add_collider({.name = "slope", .shape = Plane{}, .friction = 0.6});
        return abs(mean_speed(settled(scene, 0.3), first_body, 0) / (5.0 / 7 * g * std::sin(slope) * 0.3) - 1);
    };
    CHECK(error(0.01) < 0.1);
    CHECK(error(0.005) < 0.03);
}

TEST_CASE("a shorter time step does not damp a rebound") {
    const auto rebound = [](std::optional<double> step) {
        Scene scene =
            block_scene({.time = {.step = step}}, {.shape = Sphere{{0, 0.04, 0}, 0.04}, .velocity = {0, -0.5, 0}});
        scene.add_collider({.name = "floor", .shape = Plane{}});
        return mean_speed(settled(scene, 0.06), first_body, 1) / 0.5;
    };
    CHECK(rebound({}) > 0.9);
    CHECK(rebound(2e-5) == Approx(rebound({})).epsilon(0.03));
}

TEST_CASE("a plane of symmetry pulls, so half a bar stretches as the whole does") {
    Scene scene = block_scene({.mpm = {0.01, 600}}, {.material = NeoHookean{1000, 1e6, 0}});
    scene.add_collider({.name = "mirror", .shape = Plane{}, .symmetry = true});
    scene.add_load({.body = first_body, .where = face_at(1, 0.04), .traction = Vec3{0, 1e3, 0}});
    scene.add_probe({"end", first_body, {0.02, 0.04, 0.02}});
    const Simulation simulation = settled(scene, 0.05);
    CHECK(simulation.reaction(first_collider).force.y == Approx(-1e3 * 0.04 * 0.04).epsilon(2e-3));
    CHECK(simulation.snapshot().probes[0].displacement.y == Approx(1e-3 * 0.04).epsilon(0.03));
}

TEST_CASE("a support on particles takes the force and the torque of a load", "[device]") {
    Scene scene = block_scene({.mpm = {0.01, 900}}, {.shape = Box{{}, {0.04, 0.03, 0.03}}, .material = rubber});
    const SupportId root = scene.add_support({"root", first_body, face_at(0, 0)});
    const Vec3 force{0.02, -0.01, 0.005}, torque{2e-4, -1e-4, 3e-4};
    scene.add_load({.body = first_body, .where = face_at(0, 0.04), .force = force, .torque = torque});
    const Simulation simulation = settled(scene, 0.06, EACH_DEVICE());
    const Vec3 moment = torque + cross(Vec3{0.04, 0.015, 0.015}, force);
    CHECK(simulation.load_areas()[0] == Approx(9e-4));
    CHECK(distance(simulation.reaction(root).force, -force) < 5e-3 * length(force));
    CHECK(distance(simulation.reaction(root).torque, -moment) < 0.015 * length(moment));
}

TEST_CASE("a support moves particles along its axes alone, and can be steered") {
    const auto error = [](double cell) {
        Scene scene = block_scene({.mpm = {cell, 600}}, {.material = rubber});
        scene.add_support({"base", first_body, face_at(1, 0), "y"});
        const SupportId grip = scene.add_support({"grip", first_body, face_at(1, 0.04), "y"});
        Simulation simulation(scene);
        simulation.steer(grip, {.translate = {0, 4e-5, 0}}, 0.01);
        simulation.advance_to(0.05);
        simulation.advance_to(0.06);
        return std::abs(simulation.reaction(grip).force.y / (1e6 * 1e-3 * 0.04 * 0.04) - 1);
    };
    const double fine = error(0.005);
    CHECK(fine < 0.015);
    CHECK(error(0.01) == Approx(2.5 * fine).epsilon(0.2)); // It is of first order, or a little better.
}

TEST_CASE("a corner of a supported face follows it, the more closely the finer the grid") {
    const auto lag = [](double cell) {
        Scene scene = block_scene({.mpm = {cell, 600}}, {.material = rubber});
        scene.add_support({"base", first_body, face_at(1, 0), "y"});
        scene.add_support({"grip", first_body, face_at(1, 0.04), "y", moved_by({0, -0.002, 0}, 0.1)});
        scene.add_probe({"corner", first_body, splat(0.04)});
        return std::abs(settled(scene, 0.15).snapshot().probes[0].displacement.y / -0.002 - 1);
    };
    CHECK(lag(0.01) < 0.06);
    CHECK(lag(0.005) < 0.03);
}

TEST_CASE("rubber that a support has pressed and pulled keeps almost no energy") {
    Scene scene = block_scene({.mpm = {0.01, 200}}, {.material = NeoHookean{1000, 1e6, 0.45}});
    const Vec3 down{0, -0.01, 0}, up{0, 0.016, 0};
    scene.add_support({"base", first_body, face_at(1, 0), "y"});
    scene.add_support({.name = "grip",
                       .body = first_body,
                       .where = face_at(1, 0.04),
                       .motion = {.translate = Keyed<Vec3>::from_keys(
                                      {{0, {}}, {0.05, down}, {0.15, up}, {0.25, down}, {0.35, up}, {0.4, {}}})}});
    Simulation simulation(scene);
    simulation.advance_to(0.35);
    const double stretched = simulation.totals(first_body).strain_energy;
    simulation.advance_to(0.5);
    CHECK(simulation.totals(first_body).strain_energy < 0.04 * stretched);
}

TEST_CASE("a pressure follows the surface of a ball of particles, and balances its initial stress") {
    Scene scene = block_scene({.mpm = {0.01, 600}},
                              {.shape = Sphere{{}, 0.05}, .material = rubber, .initial_stress = {.pressure = 1e3}});
    scene.add_load({.body = first_body, .where = Shape{Sphere{{}, 1}}, .pressure = 1e3});
    scene.add_probe({"core", first_body, {}});
    const Simulation simulation = settled(scene, 0.03);
    CHECK(simulation.load_areas()[0] == Approx(4 * std::numbers::pi * 0.05 * 0.05).epsilon(2e-3));
    CHECK(trace(simulation.snapshot().probes[0].stress) / 3 == Approx(-1e3).epsilon(0.05));
}

TEST_CASE("what a support or a load on particles cannot mean is refused") {
    Scene scene = block_scene();
    CHECK_THAT(message_of([&] { scene.add_load({first_body, Set{"top"}, 1.0}); }), Mentions("no sets"));
    scene.add_load({first_body, face_at(0, 0.5), 1.0});
    CHECK_THAT(message_of([&] { Simulation{scene}; }),
               Mentions("loads.0.select") && Mentions("no part of the surface"));

    Scene twice = block_scene();
    twice.add_support({"one", first_body, Shape{Box{{0, 0, 0}, {0.023, 0, 1}}}, "xy"});
    twice.add_support({"next", first_body, face_at(0, 0), "y"});
    CHECK_NOTHROW(Simulation{twice});
    twice.add_support({"other", first_body, Shape{Box{{0.019, 0, 0}, {1, 0, 1}}}, "y"});
    CHECK_THAT(message_of([&] { Simulation{twice}; }), Mentions("same surface along y"));

    Scene pool = block_scene({}, {.material = water});
    CHECK_THAT(message_of([&] { pool.add_support({"lid", first_body, face_at(1, 0)}); }), Mentions("liquid"));
    CHECK_THAT(message_of([&] { pool.add_collider({.name = "ball", .shape = Sphere{{}, 1}, .symmetry = true}); }),
               Mentions("symmetry"));
}

TEST_CASE("a thin wall does not drag the sand behind it", "[device]") {
    const Device device = EACH_DEVICE();
    const Transform turn{.rotate = {{0, 0, 1}, GENERATE(0.0, 35.0)}};
    const double angle = turn.rotate.degrees * std::numbers::pi / 180;
    const Vec3 forward{std::cos(angle), std::sin(angle), 0};
    Scene scene = block_scene({}, {.shape = {Box{{-0.03, 0, 0}, {0, 0.03, 0.03}}, turn}, .material = sand});
    const BodyId ahead = scene.add_particles({"ahead", {Box{{0.001, 0, 0}, {0.031, 0.03, 0.03}}, turn}, sand});
    scene.add_collider(
        {.name = "wall", .shape = {Box{{0, -1, -1}, {0.001, 1, 1}}, turn}, .motion = moved_by(0.2 * forward, 1)});
    const Simulation simulation = settled(scene, 0.04, device);
    CHECK(dot(simulation.totals(ahead).momentum, forward) > 0.1 * simulation.totals(ahead).mass);
    CHECK(length(simulation.totals(first_body).momentum) < 1e-3 * simulation.totals(first_body).mass);
}

TEST_CASE("a punch that is driven through material into an anvil is reported") {
    const auto warnings = [](double stroke) {
        Scene scene =
            block_scene({}, {.shape = Box{{}, {0.04, 0.02, 0.04}}, .material = VonMises{1000, 1e6, 0.3, 2e3}});
        scene.add_collider({.name = "anvil", .shape = Box{{-1, -0.002, -1}, {1, 0, 1}}, .friction = 0.3});
        scene.add_collider({.name = "punch",
                            .shape = Box{{0, 0.02, 0}, {0.04, 1, 0.04}},
                            .friction = 0.3,
                            .motion = moved_by({0, -stroke, 0}, 0.1)});
        return settled(scene, 0.1).warnings();
    };
    CHECK(warnings(0.008).empty());
    const std::vector<std::string> found = warnings(0.021);
    REQUIRE(!found.empty());
    CHECK_THAT(found.front(), Mentions("crushed against collider"));
}
