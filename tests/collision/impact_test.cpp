// Surfaces never intersect, at any speed of impact.
#include "collision/blocks.h"

using namespace pl;

TEST_CASE("a solid does not pass a thin wall, at any speed", "[contact]") {
    const auto [integrator, speed] =
        GENERATE(std::pair{Integrator::bdf2, 3.0}, std::pair{Integrator::bdf2, 60.0},
                 std::pair{Integrator::backward_euler, 60.0}, std::pair{Integrator::explicit_steps, 20.0});
    const int order = GENERATE(1, 2);
    CAPTURE(integrator, speed, order);
    Scene scene({.time = {.step = 0.02}, .fem = {integrator}});
    scene.add_solid({.name = "block",
                     .shape = {cube, {.rotate = {{1, 0, 2}, 30}, .translate = {0, 0.08, 0}}},
                     .material = NeoHookean{.density = 1000, .young = 1e8, .poisson = 0.3},
                     .velocity = {0, -speed, 0},
                     .order = order,
                     .element_size = 0.05});
    scene.add_collider({.name = "wall", .shape = Box{{-9, -1e-4, -9}, {9, 0, 9}}});
    Simulation simulation(scene, Device::cpu(1));
    const double energy = simulation.totals(first_body).kinetic_energy;
    for (int frame = 1; frame <= 3; ++frame) {
        simulation.advance_to(0.02 * frame);
        CHECK(lowest(simulation.snapshot().bodies[0]) > 0);
        CHECK(simulation.totals(first_body).kinetic_energy < 1.01 * energy);
    }
    CHECK(warnings_of(simulation).empty());
}

TEST_CASE("solids that collide edge to edge conserve momentum", "[contact][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    Scene scene({.time = {.step = 0.002}, .contact = {.friction = 0.3}, .fem = {integrator}});
    const Box centered{splat(-0.05), splat(0.05)};
    scene.add_solid({.name = "a",
                     .shape = {centered, {.rotate = {{0, 0, 1}, 45}}},
                     .material = rubber,
                     .velocity = {1, 0, 0},
                     .element_size = 0.1});
    scene.add_solid({.name = "b",
                     .shape = {centered, {.rotate = {{0, 1, 0}, 45}, .translate = {0.143, 0.01, 0}}},
                     .material = rubber,
                     .element_size = 0.1});
    const Simulation simulation = run_to(0.02, scene, EACH_DEVICE());
    const Totals a = simulation.totals(first_body), b = simulation.totals(second_body);
    CHECK(distance(a.momentum + b.momentum, {1, 0, 0}) < 1e-4);
    CHECK(b.momentum.x > 0.5);
    CHECK(distance(0.02 * simulation.contact_force(second_body, first_body), b.momentum) < 1e-4);
    CHECK(a.kinetic_energy + a.strain_energy + b.kinetic_energy + b.strain_energy < 0.505);
    CHECK(crossings(simulation.snapshot()) == 0);
}

TEST_CASE("a solid has self-contact", "[contact]") {
    // A ring with a slit, whose ends are pulled past each other.
    const auto ring = [](const Vec3& p) {
        const double angle = 0.1 + p.x / 0.24 * (2 * std::numbers::pi - 0.2), radius = 0.06 - p.y;
        return Vec3{radius * std::cos(angle), radius * std::sin(angle), p.z};
    };
    const Integrator integrator = GENERATE(Integrator::statics, Integrator::bdf2, Integrator::explicit_steps);
    const bool enabled = GENERATE(true, false);
    CAPTURE(integrator, enabled);
    Scene scene = solid_scene({.time = {.step = 0.01},
                               .contact = {.friction = 0.5, .enabled = enabled},
                               .fem = {integrator, {.mass = integrator == Integrator::statics ? 0.0 : 20.0}}},
                              mapped(bar({0.24, 0.02, 0.02}, 0.02, 1), ring), rubber);
    constrain(scene, "x_max");
    scene.add_load({.body = first_body, .where = Set{"x_min"}, .traction = ramp(Vec3{0, -2e4, 0}, 0.1)});
    const Simulation simulation = run_to(0.2, scene);
    CHECK((crossings(simulation.snapshot()) == 0) == enabled);
}

TEST_CASE("a fast collider pushes a solid ahead of it", "[contact]") {
    const Shape bat = GENERATE(Shape(Box{{-1, -0.1, -1}, {1, -0.099, 1}}), Shape(Sphere{{0.05, -0.6, 0.05}, 0.5}));
    Scene scene({.time = {.step = 0.05}});
    scene.add_solid(block("block"));
    scene.add_collider({.name = "bat", .shape = bat, .motion = {.translate = ramp(Vec3{0, 5, 0})}});
    const Simulation simulation = run_to(0.1, scene);
    CHECK(simulation.totals(first_body).center.y > 0.44);
    CHECK_WITHIN(0.1 * simulation.reaction(first_collider).force.y, simulation.totals(first_body).momentum.y, 1e-3);
}

TEST_CASE("a steel ball bounces at the default time step, and the peak of its force is kept", "[contact]") {
    Scene scene({.time = {.end = 0.5}});
    scene.add_solid({.name = "ball",
                     .shape = Sphere{{0, 0.0202, 0}, 0.02},
                     .material = NeoHookean{7850, 2e11, 0.3},
                     .velocity = {0, -1, 0},
                     .element_size = 0.02});
    scene.add_collider(floor_with(0));
    const Simulation simulation = run_to(0.002, scene);
    const Totals ball = simulation.totals(first_body);
    CHECK_WITHIN(ball.momentum.y / ball.mass, 1, 0.03);
    // By Hertz the blow lasts 1.2e-4 and its peak is 8.3 kN. A mesh this coarse does not resolve the dent, and is
    // stiffer.
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, (ball.mass + ball.momentum.y) / 0.002, 1e-3);
    CHECK(simulation.peak_force(first_collider).y > 8e3);
    CHECK(simulation.peak_force(first_collider).y < 24e3);
}

TEST_CASE("the peak of a force is kept between frames", "[contact][device]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    const int holder = GENERATE(0, 1, 2);
    CAPTURE(integrator, holder);
    // Gravity rises and falls slowly beside the block's vibration, so the force follows it.
    const auto pulse = Keyed<Vec3>::from_keys({{0, {}}, {0.02, {0, -g, 0}}, {0.025, {0, -g, 0}}, {0.045, {}}});
    Scene scene({.time = {.step = 2e-3}, .gravity = pulse, .fem = {integrator}});
    scene.add_solid({.name = "slab",
                     .shape = Box{{0, 0, 0}, {0.1, 0.02, 0.1}},
                     .material = NeoHookean{1000, 1e7, 0},
                     .order = 1,
                     .element_size = 0.1});
    if (holder == 0) {
        constrain(scene, "y_min");
    } else if (holder == 1) {
        scene.add_collider(floor_with(0));
    } else {
        scene.add_solid({.name = "base",
                         .shape = Box{{-0.1, -0.1, -0.1}, {0.2, 0, 0.2}},
                         .material = rubber,
                         .order = 1,
                         .element_size = 0.3});
        scene.add_support({.name = "all", .body = second_body, .where = Set{"surface"}});
    }
    const Snapshot snapshot = run_to(0.05, scene, EACH_DEVICE()).snapshot();
    const Vec3 peak = holder == 0   ? snapshot.supports.at(0).peak_force
                      : holder == 1 ? snapshot.colliders.at(0).peak_force
                                    : snapshot.contacts.at(0).peak_force;
    CHECK_WITHIN(peak.y, 0.2 * g, 0.04);
}

TEST_CASE("the peak of a force on particles is kept between frames", "[mpm][device]") {
    const auto pulse = Keyed<Vec3>::from_keys({{0, {}}, {0.05, {0, -g, 0}}, {0.06, {0, -g, 0}}, {0.11, {}}});
    Scene scene = block_scene({.gravity = pulse}, {.shape = Box{{0, 0, 0}, {0.03, 0.02, 0.03}}});
    scene.add_particles({.name = "upper", .shape = Box{{0, 0.02, 0}, {0.03, 0.04, 0.03}}, .material = jelly});
    scene.add_collider(floor_with(0));
    const Snapshot snapshot = run_to(0.12, scene, EACH_DEVICE()).snapshot();
    CHECK_WITHIN(snapshot.colliders.at(0).peak_force.y, 0.036 * g, 0.1);
    CHECK_WITHIN(snapshot.contacts.at(0).peak_force.y, -0.018 * g, 0.1);
}

TEST_CASE("a steel rod that hits a floor has the force and the stress of its wave", "[contact]") {
    const std::optional<double> step = GENERATE(std::optional<double>{}, std::optional{1e-7});
    Scene scene({.time = {.end = 0.01, .step = step}});
    scene.add_solid({.name = "rod",
                     .shape = Box{{0, 1e-6, 0}, {0.01, 0.1, 0.01}},
                     .material = Linear{8000, 2e11, 0},
                     .velocity = {0, -1, 0},
                     .element_size = 0.01});
    scene.add_collider(floor_with(0));
    const Simulation simulation = run_to(6e-5, scene);
    const double stress = 8000 * 5000 * 1; // Its density, times the speeds of the wave and of the rod.
    CHECK_WITHIN(simulation.totals(first_body).momentum.y, 0.08, 0.08);
    CHECK_WITHIN(simulation.peak_force(first_collider).y, stress * 1e-4, 0.25);
    // Elements overshoot at a wave front that is a jump, so the peak must not be called settled.
    const PeakStress peak = simulation.past_peak_stresses().at(0).peak;
    CHECK((peak.von_mises > stress && peak.von_mises < 1.4 * stress));
    CHECK(peak.error.value_or(StressError{}).at_peak > StressError::settled);
}
