// Contact acts where the surfaces are, in steel as in gel.
#include "collision/blocks.h"

#include <algorithm>
#include <numbers>

using namespace pl;

TEST_CASE("a block feels a stop only once it has crossed its clearance", "[contact]") {
    const double strain = GENERATE(1e-6, 5e-4, 0.02), share = GENERATE(1.05, 0.5);
    const Integrator integrator = GENERATE(Integrator::statics, Integrator::bdf2);
    const bool is_plane = GENERATE(true, false);
    CAPTURE(strain, share, integrator, is_plane);
    Scene scene =
        solid_scene({.time = {.step = 0.05}, .fem = {integrator}}, bar({1, 1, 1}, 1, 2), Linear{1e-3, 1e6, 0.3});
    for (const std::string set : {"x_min", "y_min", "z_min"}) {
        constrain(scene, set, set.substr(0, 1));
    }
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .force = ramp(Vec3{1e6 * strain, 0, 0}, 0.5)});
    const double place = 1 + share * strain;
    scene.add_collider({.name = "stop",
                        .shape = is_plane ? Shape(Plane{{place, 0, 0}, {-1, 0, 0}}) : Box{{place, -1, -1}, {2, 2, 2}}});
    Simulation simulation = run_to(0.9, scene);
    simulation.advance_to(1);
    CHECK(-simulation.reaction(first_collider).force.x / (1e6 * strain) == Approx(max(1 - share, 0.0)).margin(0.01));
}

TEST_CASE("a roller that is drawn touching keeps its shape, and has Hertz's pressure", "[contact]") {
    const double load = GENERATE(1.0, 1000.0), modulus = 210e3 / 0.91;
    const double half_width = std::sqrt(4 * load * 10 / (std::numbers::pi * modulus));
    const auto place = [&](const Vec3& p) {
        const double ratio = 60 / half_width;
        const double a = (std::pow(ratio, p.x / 16) - 1) / (ratio - 1),
                     b = 1 - (std::pow(ratio, p.y / 16) - 1) / (ratio - 1);
        return Vec3{10 * a * std::sqrt(1 - b * b / 2), 10 - 10 * b * std::sqrt(1 - a * a / 2), p.z * half_width};
    };
    const Tetrahedra mesh = mapped(bar({16, 16, 1}, 1, 2), place);
    Scene scene = solid_scene(statics(), mesh, Linear{1, 210e3, 0.3});
    for (const std::string set : {"x_min", "z_min", "z_max"}) {
        constrain(scene, set, set.substr(0, 1));
    }
    scene.add_load({.body = first_body, .where = Set{"y_max"}, .force = Vec3{0, -load / 2 * half_width, 0}});
    scene.add_collider(floor_with(0));
    Simulation simulation(scene, Device::cpu(1));
    CHECK(std::ranges::equal(simulation.snapshot().bodies[0].points, mesh.nodes,
                             [](const Vec3& a, const Vec3& b) { return distance(a, b) < 1e-8; }));
    simulation.advance_to(1);
    const double peak = 2 * load / (std::numbers::pi * half_width);
    CHECK_WITHIN(std::ranges::max(array_of(simulation.snapshot().bodies[0], "contact_pressure")), peak, 0.05);
    CHECK_WITHIN(simulation.peak_stress(first_body).von_mises, 0.557 * peak, 0.05);
}

TEST_CASE("a stack sinks as far as Hooke's law says, with friction or without", "[contact]") {
    const double young = GENERATE(1e5, 2e11);
    const bool is_static = GENERATE(true, false);
    CAPTURE(young, is_static);
    const double friction = is_static ? 0 : 0.3;
    Scene scene({.time = {.step = is_static ? 1 : 0.05},
                 .gravity = Vec3{0, -g, 0},
                 .contact = {.friction = friction},
                 .fem = {is_static ? Integrator::statics : Integrator::backward_euler}});
    for (int k = 0; k < 2; ++k) {
        SolidDef solid = block("block" + std::to_string(k), {0, 0.1 * k, 0});
        solid.material = Corotated{1000, young, 0};
        scene.add_solid(solid);
    }
    scene.add_collider(floor_with(friction));
    Simulation simulation = run_to(0.9, scene);
    simulation.advance_to(1);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 2 * g, 1e-4);
    // The trapezoidal rule over two layers of linear elements, in units of the weight of one block's height.
    const double sinking = 1000 * g * 0.01 / young * (1.5 + 0.3125);
    const Vec3 moved = simulation.totals(second_body).center - Vec3{0.05, 0.15, 0.05};
    CHECK_WITHIN(-moved.y, sinking, 0.03);
    CHECK(std::hypot(moved.x, moved.z) < sinking / 2);
}

TEST_CASE("a smooth static stack takes no more iterations while its load is held", "[contact]") {
    SceneDef def = statics({0, -g, 0});
    def.time.step = 0.25;
    Scene scene(def);
    for (int k = 0; k < 3; ++k) {
        SolidDef solid = block("block" + std::to_string(k), {0, 0.1 * k, 0});
        solid.material = NeoHookean{1000, 1e6, 0.3};
        solid.order = 2;
        scene.add_solid(solid);
    }
    scene.add_collider(floor_with(0));
    Simulation simulation = run_to(0.25, scene);
    const std::int64_t before = simulation.statistics().newton_iterations;
    simulation.advance_to(1);
    CHECK(simulation.statistics().newton_iterations == before);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 3 * g, 1e-3);
}

TEST_CASE("a smooth static block cannot stay on a slope", "[contact]") {
    Scene scene(statics({0.002 * g, -g, 0}));
    SolidDef solid = block("block");
    solid.material = Corotated{1000, 1e9, 0.3};
    solid.element_size = 0.1;
    scene.add_solid(solid);
    scene.add_collider(floor_with(0));
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("finds no equilibrium"));
}

TEST_CASE("an overlap of rounding errors is opened by no more than it needs", "[contact]") {
    Scene scene;
    scene.add_solid(block("block", {0, -1e-7, 0}));
    scene.add_collider({.name = "floor", .shape = Box{{-1, -1, -1}, {1, 0, 1}}});
    const double height = lowest(Simulation(scene, Device::cpu(1)).snapshot().bodies[0]);
    CHECK((height > 0 && height < 4e-7));
}

TEST_CASE("a pin may be drawn exactly in its hole", "[contact]") {
    const auto ring = [](const Vec3& p) {
        const double angle = p.y / 6 * std::numbers::pi / 2;
        return Vec3{(1 + p.x) * std::cos(angle), (1 + p.x) * std::sin(angle), p.z};
    };
    Scene scene = solid_scene(statics(), mapped(bar({1, 6, 1}, 1, 2), ring), hooke);
    constrain(scene, "y_min", "y");
    constrain(scene, "y_max", "x");
    constrain(scene, "z_min", "z");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .pressure = 1000});
    scene.add_collider({.name = "pin", .shape = Cylinder{{0, 0, -1}, {0, 0, 2}, 1}});
    const Simulation simulation = run_to(1, scene);
    CHECK_THAT(warnings_of(simulation), Mentions("taken to touch"));
    // By Lame, in plane stress, the pressure on a rigid pin is 8 / (5 + 3 nu) times that outside.
    CHECK_WITHIN(simulation.reaction(first_collider).force.x, 8000 / 5.9, 0.1);
}
