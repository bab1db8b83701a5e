#include "rigid/linkages.h"

using namespace pl;

namespace {

/// Along x, between two times.
double acceleration_of(const Scene& scene, double from, double to, const Device& device = Device::cpu(1)) {
    Simulation simulation = run_to(from, scene, device);
    const double before = simulation.rigid_state(first_body).velocity.x;
    simulation.advance_to(to);
    return (simulation.rigid_state(first_body).velocity.x - before) / (to - from);
}

} // namespace

TEST_CASE("a sphere rolls down a plane, a box and a rigid slab as a sphere", "[rigid][device]") {
    const Device device = EACH_DEVICE();
    const int ground = GENERATE(0, 1, 2);
    Scene scene({.gravity = tilted(15), .contact = {.friction = 0.5}});
    scene.add_rigid(hard("ball", Sphere{{0, 0.05, 0}, 0.05}));
    const Box slab{{-0.2, -0.1, -0.3}, {1, 0, 0.2}};
    if (ground == 2) {
        scene.add_joint({.name = "weld", .body = scene.add_rigid(hard("slab", slab))});
    } else {
        scene.add_collider({.name = "floor", .shape = ground == 0 ? Shape{Plane{}} : Shape{slab}, .friction = 0.5});
    }
    CHECK_WITHIN(acceleration_of(scene, 0.1, 0.3, device), 5.0 / 7 * tilted(15).x, 1e-3);
}

TEST_CASE("a cylinder rolls, and a box slides or holds, by Coulomb's law", "[rigid]") {
    const auto on_slope = [](const Shape& shape, double friction) {
        Scene scene({.gravity = tilted(20)});
        scene.add_rigid(hard("body", shape));
        scene.add_collider(floor_with(friction));
        return acceleration_of(scene, 0.2, 0.6);
    };
    CHECK_WITHIN(on_slope(Cylinder{{0, 0.05, -0.05}, {0, 0.05, 0.05}, 0.05}, 0.5), 2.0 / 3 * tilted(20).x, 0.01);
    CHECK_WITHIN(on_slope(cube, 0.3), tilted(20).x + 0.3 * tilted(20).y, 2e-3);
    CHECK(std::abs(on_slope(cube, 0.37)) < 1e-6);
}

TEST_CASE("rigid bodies land without a bounce, and never cross the floor", "[rigid]") {
    const Shape shape = GENERATE(Shape{Sphere{{0, 0.55, 0}, 0.05}}, Shape{cube, {.translate = {0, 0.5, 0}}});
    const std::optional<double> step = GENERATE(std::optional<double>{}, 1e-3, 0.02);
    Scene scene({.time = {.step = step}, .gravity = downward});
    scene.add_rigid(hard("body", shape));
    scene.add_collider(floor_with(0.5));
    Simulation simulation(scene, Device::cpu(1));
    for (int frame = 1; frame <= 30; ++frame) {
        simulation.advance_to(0.02 * frame);
        const double height = simulation.totals(first_body).center.y - 0.05;
        CHECK(height > 0);
        CHECK((frame < 18 || height < 5e-4));
    }
    simulation.advance_to(1.4);
    simulation.advance_to(1.5);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, simulation.totals(first_body).mass * g, 1e-3);
}

TEST_CASE("two spheres that collide go on together, with the momentum that they had", "[rigid][device]") {
    Scene scene;
    RigidDef fast = hard("fast", Sphere{{0, 0, 0}, 0.05});
    fast.velocity = {40, 0, 0}; // It passes over four diameters in a time step.
    scene.add_rigid(fast);
    scene.add_rigid(hard("still", Sphere{{0.7, 0, 0}, 0.05}, 3000));
    const Simulation simulation = run_to(0.1, scene, EACH_DEVICE());
    const double one = simulation.rigid_state(first_body).velocity.x,
                 other = simulation.rigid_state(second_body).velocity.x;
    CHECK_WITHIN(one + 3 * other, 40, 1e-4);
    CHECK(std::abs(other - one) < 0.01 * 40);
}

TEST_CASE("a box carries one that is 10,000 times as heavy", "[rigid]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::statics);
    const double drop = GENERATE(0.0, 0.02);
    Scene scene({.gravity = downward, .contact = {.friction = 0.5}, .fem = {integrator}});
    scene.add_rigid(hard("light", cube, 1));
    scene.add_rigid(hard("heavy", {cube, {.translate = {0.02, 0.1 + drop, 0.01}}}, 1e4));
    scene.add_collider(floor_with(0.5));
    Simulation simulation = run_to(0.4, scene);
    simulation.advance_to(0.5);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 10.001 * g, 1e-3);
    CHECK_WITHIN(simulation.contact_force(second_body, first_body).y, 10 * g, 1e-3);
    CHECK(distance(simulation.totals(second_body).center, {0.07, 0.15, 0.06}) < 1e-4);
}

TEST_CASE("a rigid plate presses a pad by Hooke's law in every integrator", "[rigid][device]") {
    const Device device = EACH_DEVICE();
    const auto [integrator, friction] =
        GENERATE(std::pair{Integrator::statics, 0.0}, std::pair{Integrator::statics, 0.5},
                 std::pair{Integrator::bdf2, 0.5}, std::pair{Integrator::explicit_steps, 0.5});
    CAPTURE(integrator, friction);
    if (device.backend == Backend::cuda && integrator != Integrator::statics) {
        return; // The emulator would take minutes.
    }
    Scene scene({.time = {.end = 0.15},
                 .gravity = downward,
                 .contact = {.friction = friction},
                 .fem = {integrator, {.mass = integrator == Integrator::statics ? 0.0 : 180.0}}});
    const BodyId pad = scene.add_solid(
        {.name = "pad", .shape = cube, .material = Linear{1, 1e6, 0}, .order = 1, .element_size = 0.05});
    const BodyId plate = scene.add_rigid(hard("plate", Box{{-0.05, 0.1, -0.05}, {0.15, 0.15, 0.15}}, 5000));
    scene.add_support({.name = "base", .body = pad, .where = Set{"y_min"}});
    CHECK_WITHIN(0.125 - run_to(0.15, scene, device).totals(plate).center.y, 10 * g * 0.1 / (1e6 * 0.01), 0.02);
}

TEST_CASE("a pair of bodies has its own friction, or no contact", "[rigid]") {
    Scene scene({.gravity = tilted(20), .contact = {.friction = 1}});
    const BodyId box = scene.add_rigid(hard("box", cube)),
                 slab = scene.add_rigid(hard("slab", Box{{-1, -0.1, -1}, {2, 0, 1}}));
    const BodyId ghost = scene.add_solid(block("ghost", {0.02, 0.05, 0}));
    scene.add_joint({.name = "weld", .body = slab});
    scene.add_contact_pair({.body = box, .other = slab, .friction = 0.2});
    scene.add_contact_pair({.body = ghost, .other = box, .enabled = false});
    scene.add_support({.name = "hold", .body = ghost, .where = Set{"y_max"}});
    CHECK_WITHIN(acceleration_of(scene, 0.1, 0.3), tilted(20).x + 0.2 * tilted(20).y, 2e-3);
}

TEST_CASE("rigid bodies that overlap are named", "[rigid]") {
    const Shape other = GENERATE(Shape{Sphere{{0.12, 0.05, 0.05}, 0.03}}, Shape{Sphere{{0.05, 0.05, 0.05}, 0.01}},
                                 Shape{cube, {.translate = {0.05, 0.02, 0.01}}});
    Scene scene;
    scene.add_rigid(hard("one", cube));
    scene.add_rigid(hard("two", other));
    CHECK_THAT(message_of([&] { Simulation(scene, Device::cpu(1)); }), Mentions("\"one\" and body \"two\" overlap"));
}

TEST_CASE("particles and a rigid body share their momentum", "[rigid][device]") {
    Scene scene = block_scene({}, {.velocity = {1, 0, 0}});
    const BodyId ball = scene.add_rigid(hard("ball", Sphere{{0.065, 0.03, 0.02}, 0.02}));
    const Simulation simulation = run_to(0.03, scene, EACH_DEVICE());
    const Totals one = simulation.totals(first_body), other = simulation.totals(ball);
    CHECK(distance(one.momentum + other.momentum, {one.mass, 0, 0}) < 1e-4 * one.mass);
    CHECK(other.momentum.x > 0.25 * one.mass);
    CHECK(one.kinetic_energy + one.strain_energy + other.kinetic_energy < 1.01 * one.mass / 2);
}

TEST_CASE("a slow impact of particles on a rigid body adds no energy", "[rigid]") {
    const double speed = GENERATE(0.003, 0.03, 0.1), density = GENERATE(100, 1000, 10000), gap = 0.07 * speed;
    Scene scene = block_scene({.time = {.end = gap / speed + 0.1, .frames = 1}}, {.velocity = {speed, 0, 0}});
    const BodyId ball = scene.add_rigid(hard("ball", Sphere{{0.06 + gap, 0.03, 0.02}, 0.02}, density));
    const Simulation simulation = run_to(scene.def().time.end, scene);
    const Totals one = simulation.totals(first_body), other = simulation.totals(ball);
    CAPTURE(speed, density);
    CHECK(other.momentum.x / other.mass > one.momentum.x / one.mass);
    CHECK(one.kinetic_energy + one.strain_energy + other.kinetic_energy < 1.01 * one.mass * speed * speed / 2);
}
