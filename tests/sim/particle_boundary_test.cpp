// Colliders, supports and loads on particles, against statics and rigid-body mechanics.
#include "geometry/affine.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

Motion moved_by(const Vec3& travel, double end) {
    return {.translate = Keyed<Vec3>::from_keys({{0, {}}, {end, travel}})};
}

Shape face_at(int axis, double place) {
    Box box{splat(-1.0), splat(1.0)};
    box.min[axis] = box.max[axis] = place;
    return box;
}

/// Reactions are then those of the state that it has come to.
Simulation settled(const Scene& scene, double time, const Device& device = Device::cpu()) {
    Simulation simulation(scene, device);
    simulation.advance_to(0.9 * time);
    simulation.advance_to(time);
    return simulation;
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
    Scene scene = block_scene({.mpm = {0.01, 600}}, {.material = rubber});
    scene.add_support({"base", first_body, face_at(1, 0), "y"});
    const SupportId grip = scene.add_support({"grip", first_body, face_at(1, 0.04), "y"});
    Simulation simulation(scene);
    simulation.steer(grip, {.translate = {0, 4e-5, 0}}, 0.01);
    simulation.advance_to(0.05);
    simulation.advance_to(0.06);
    CHECK(simulation.reaction(grip).force.y == Approx(1e6 * 1e-3 * 0.04 * 0.04).epsilon(0.03));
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

TEST_CASE("the arms of a fork part freely, and do not pass through each other, however they lie on the grid") {
    const Transform turn{.rotate = {{1, 2, 3}, GENERATE(0.0, 50.0)}};
    const Mat3 axes = rotation_matrix(normalized(turn.rotate.axis), turn.rotate.degrees);
    constexpr double slit = 0.01;
    const auto lifts = [&](double force) {
        Soup fork = box_soup({{-0.03, -0.03, 0}, {0.001, 0.03 + slit, 0.03}});
        fork.add(box_soup({{0, -0.03, 0}, {0.1, 0, 0.03}})).add(box_soup({{0, slit, 0}, {0.1, 0.03 + slit, 0.03}}));
        Scene scene = block_scene({.mpm = {0.01, 200}}, {.shape = {fork.mesh(), turn}, .material = rubber});
        scene.add_collider({.name = "clamp", .shape = {Plane{{}, {1, 0, 0}}, turn}, .stick = true});
        scene.add_load({.body = first_body,
                        .where = Shape{Box{{0.1, -1, -1}, {0.1, 0, 1}}, turn},
                        .force = axes * Vec3{0, -force, 0}});
        scene.add_probe({"lower", first_body, axes * Vec3{0.095, -0.015, 0.015}});
        scene.add_probe({"upper", first_body, axes * Vec3{0.095, 0.015 + slit, 0.015}});
        const Snapshot snapshot = settled(scene, 0.15).snapshot();
        const Vec3 up = axes * Vec3{0, 1, 0};
        return std::pair{dot(snapshot.probes[0].displacement, up), dot(snapshot.probes[1].displacement, up)};
    };
    // Timoshenko's beam, at the probe.
    const double bending = 0.095 * 0.095 * (3 * 0.1 - 0.095) / (6 * rubber.young * std::pow(0.03, 4) / 12);
    const double shear = 0.095 / (5.0 / 6 * rubber.young / (2 * (1 + rubber.poisson)) * 0.03 * 0.03);
    const auto [pulled, left] = lifts(0.2);
    CHECK(-pulled == Approx(0.2 * (bending + shear)).epsilon(0.1));
    CHECK(std::abs(left) < 0.03 * -pulled);
    REQUIRE(4 * (bending + shear) > 1.5 * slit);
    const auto [pushed, met] = lifts(-4);
    CHECK(pushed - met == Approx(slit).margin(0.002));
}

TEST_CASE("the arms of a wide fork close until they touch, and open again") {
    constexpr double slit = 0.04;
    Soup fork = box_soup({{-0.02, -0.03, 0}, {0.001, 0.03 + slit, 0.04}});
    fork.add(box_soup({{0, -0.03, 0}, {0.15, 0, 0.04}})).add(box_soup({{0, slit, 0}, {0.15, 0.03 + slit, 0.04}}));
    Scene scene =
        block_scene({.mpm = {0.01, 90}, .contact = {.friction = 0.3}}, {.shape = fork.mesh(), .material = rubber});
    scene.add_collider({.name = "clamp", .shape = Plane{{}, {1, 0, 0}}, .stick = true});
    // Alone, each arm would bend by three quarters of the slit.
    const auto pressure = Keyed<double>::from_keys({{0, 0}, {0.1, 1100}, {0.2, 1100}, {0.22, 0}});
    scene.add_load({.body = first_body, .where = face_at(1, -0.03), .pressure = pressure});
    scene.add_load({.body = first_body, .where = face_at(1, 0.03 + slit), .pressure = pressure});
    scene.add_probe({"lower", first_body, {0.145, -0.015, 0.02}});
    scene.add_probe({"upper", first_body, {0.145, 0.015 + slit, 0.02}});
    Simulation simulation(scene);
    const auto closing_at = [&](double time) {
        simulation.advance_to(time);
        const Snapshot snapshot = simulation.snapshot();
        return snapshot.probes[0].displacement.y - snapshot.probes[1].displacement.y;
    };
    CHECK(closing_at(0.2) == Approx(slit * 0.145 / 0.15).margin(0.003)); // The tips meet.
    CHECK(std::abs(closing_at(0.45)) < 0.003);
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
