#include "collision/blocks.h"

using namespace pl;

namespace {

constexpr Box slab{{0, 0, 0}, {0.1, 0.025, 0.1}};

/// Gravity is tilted, and the floor is level.
SceneDef slope(double degrees, Integrator integrator, double step) {
    const double angle = degrees * std::numbers::pi / 180;
    return {.time = {.step = step}, .gravity = Vec3{g * std::sin(angle), -g * std::cos(angle), 0}, .fem = {integrator}};
}

Vec3 velocity_of(const Simulation& simulation, BodyId body = first_body) {
    return simulation.totals(body).momentum / simulation.totals(body).mass;
}

} // namespace

TEST_CASE("a solid slides down a slope by Coulomb's law, at any time step", "[contact]") {
    const auto [integrator, step, order] =
        GENERATE(std::tuple{Integrator::bdf2, 0.05, 1}, std::tuple{Integrator::bdf2, 0.002, 1},
                 std::tuple{Integrator::backward_euler, 0.01, 2}, std::tuple{Integrator::explicit_steps, 1.0, 1},
                 std::tuple{Integrator::explicit_steps, 1.0, 2});
    CAPTURE(integrator, step, order);
    SceneDef def = slope(30, integrator, step);
    Scene scene(def);
    scene.add_solid({.name = "slab", .shape = slab, .material = rubber, .order = order, .element_size = 0.05});
    scene.add_collider(floor_with(0.3));
    Simulation simulation = run_to(0.2, scene);
    const double before = velocity_of(simulation).x;
    simulation.advance_to(0.4);
    CHECK_WITHIN((velocity_of(simulation).x - before) / 0.2, g * (0.5 - 0.3 * std::sqrt(0.75)), 0.01);
    const Vec3 force = simulation.reaction(first_collider).force;
    CHECK_WITHIN(force.y, 0.25 * g * std::sqrt(0.75), 0.01);
    CHECK_WITHIN(force.x, -0.3 * force.y, 0.01);
}

TEST_CASE("a solid that friction should hold does not creep", "[contact]") {
    const auto [integrator, step] = GENERATE(std::pair{Integrator::bdf2, 0.1}, std::pair{Integrator::bdf2, 0.004},
                                             std::pair{Integrator::explicit_steps, 1.0});
    const bool on_body = GENERATE(false, true);
    CAPTURE(integrator, step, on_body);
    SceneDef def = slope(25, integrator, step); // It would slide at 26.6 degrees.
    def.contact.friction = 0.5;
    def.fem.damping.mass = 50;
    Scene scene(def);
    scene.add_solid({.name = "slab", .shape = slab, .material = rubber, .element_size = 0.05});
    if (on_body) {
        const BodyId base = scene.add_solid({.name = "base",
                                             .shape = Box{{-0.03, -0.03, -0.02}, {0.18, 0, 0.12}},
                                             .material = rubber,
                                             .element_size = 0.07});
        scene.add_support({.name = "hold", .body = base, .where = Set{"y_min"}});
    } else {
        scene.add_collider(floor_with(0.5));
    }
    Simulation simulation = run_to(0.5, scene);
    const double before = simulation.totals(first_body).center.x;
    simulation.advance_to(1);
    CHECK(std::abs(simulation.totals(first_body).center.x - before) < 0.5 * 1e-4 * 0.1);
}

TEST_CASE("a soft block below the angle of friction stays, unless sudden gravity sets it walking", "[contact]") {
    const auto travel = [](bool sudden, Integrator integrator) {
        SceneDef def = slope(25, integrator, 1e-3);
        def.gravity = sudden ? def.gravity : ramp(def.gravity.at(0), 0.05);
        Scene scene(def);
        scene.add_solid({.name = "block",
                         .shape = Box{{0, 0, 0}, {0.1, 0.04, 0.1}},
                         .material = NeoHookean{1000, 1e6, 0.45},
                         .element_size = 0.02});
        scene.add_collider(floor_with(0.5));
        Simulation simulation = run_to(0.05, scene);
        const double before = simulation.totals(first_body).center.x;
        simulation.advance_to(0.1);
        return simulation.totals(first_body).center.x - before;
    };
    CHECK(abs(travel(false, Integrator::bdf2)) < 1e-5);
    // It slips whenever its vibration unloads it, and gravity feeds that vibration. A plain explicit code, with linear
    // hexahedra and Coulomb's law at the nodes, gives 2.0, 2.4, 2.5 and 2.6 mm with 2, 4, 6 and 8 layers.
    CHECK_WITHIN(travel(true, Integrator::explicit_steps), 2.5e-3, 0.2);
}

TEST_CASE("a belt brings a solid up to its speed", "[contact][device]") {
    Scene scene({.time = {.step = 0.01}, .gravity = Vec3{0, -g, 0}});
    scene.add_solid({.name = "slab", .shape = slab, .material = rubber, .element_size = 0.1});
    ColliderDef belt = floor_with(0.4);
    belt.motion.translate = ramp(Vec3{0, 0, 0.3});
    scene.add_collider(belt);
    Simulation simulation = run_to(0.05, scene, EACH_DEVICE());
    CHECK_WITHIN(velocity_of(simulation).z, 0.4 * g * 0.05, 0.03);
    simulation.advance_to(0.15);
    CHECK_WITHIN(velocity_of(simulation).z, 0.3, 0.01);
}

TEST_CASE("a static solid that is dragged feels the friction of its load", "[contact]") {
    const int order = GENERATE(1, 2);
    Scene scene(statics());
    scene.add_solid({.name = "slab", .shape = slab, .material = rubber, .order = order, .element_size = 0.025});
    scene.add_collider(floor_with(0.3));
    constrain(scene, "y_max", "xyz",
              {.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.5, {0, -5e-4, 0}}, {1, {0.01, -5e-4, 0}}})});
    const Simulation simulation = run_to(1, scene);
    const Vec3 force = simulation.reaction(first_collider).force;
    CHECK(force.y > 1e6 * 0.01 * 0.02); // What it would take if its top were free to spread.
    CHECK_WITHIN(force.x, -0.3 * force.y, 0.005);
    CHECK(distance(simulation.reaction(first_support).force, -force) < 1e-3 * force.y);
}

TEST_CASE("a solid hangs from a sticky ceiling, and falls from another", "[contact]") {
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    const bool stick = GENERATE(true, false);
    Scene scene({.time = {.step = 0.005}, .gravity = Vec3{0, g, 0}, .fem = {integrator}});
    scene.add_solid(block("block"));
    scene.add_collider({.name = "ceiling", .shape = Plane{}, .stick = stick});
    const Simulation simulation = run_to(0.2, scene);
    CHECK(simulation.totals(first_body).center.y == Approx(0.05 + (stick ? 0 : g * 0.02)).margin(2e-3));
}
