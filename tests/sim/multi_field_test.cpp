// Particle bodies in contact.
#include "support/scenes.h"
#include "support/testing.h"

#include <numbers>

using namespace pl;

namespace {

Vec3 velocity_of(const Simulation& simulation, BodyId body) {
    return simulation.totals(body).momentum / simulation.totals(body).mass;
}

} // namespace

TEST_CASE("two equal bars that collide exchange most of their speeds", "[device]") {
    const NeoHookean springy{1000, 1e6, 0};
    Scene scene = block_scene(
        {}, {.shape = Box{{-0.303, 0, 0}, {-0.003, 0.02, 0.02}}, .material = springy, .velocity = {1, 0, 0}});
    const BodyId other = scene.add_particles({"other", Box{{0, 0, 0}, {0.3, 0.02, 0.02}}, springy});
    Simulation simulation(scene, EACH_DEVICE());
    simulation.advance_to(0.028);
    const double passed = velocity_of(simulation, other).x; // Bars that glued would share it by halves.
    CHECK((passed > 0.85 && passed <= 1));
    CHECK(distance(velocity_of(simulation, first_body) + velocity_of(simulation, other), {1, 0, 0}) < 1e-5);
}

TEST_CASE("a layer of sand rests on clay between smooth walls") {
    Scene scene({.gravity = Vec3{0, -g, 0}, .mpm = {0.25, 20}});
    const auto add_layer = [&](const char* name, double bottom, double cohesion) {
        const MohrCoulomb soil{
            .density = 1800, .young = 2e7, .poisson = 0.3, .friction_angle = 30, .cohesion = cohesion};
        return scene.add_particles({.name = name,
                                    .shape = Box{{0, bottom, 0}, {1, bottom + 2, 1}},
                                    .material = soil,
                                    .initial_stress = {.k0 = 0.5}});
    };
    add_layer("clay", 0, 2e4);
    const BodyId top = add_layer("sand", 2, 0);
    scene.add_collider({.name = "pit", .shape = Box{{}, {1, 9, 1}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(1);
    CHECK(simulation.totals(top).center.y == Approx(3).margin(1e-3));
}

TEST_CASE("bodies that touch part freely, unless they are meant to stick") {
    for (const bool stick : {false, true}) {
        Scene scene = block_scene({.contact = {.friction = 1, .stick = stick}}, {.velocity = {-0.3, 0, 0}});
        scene.add_particles({"other", {block_shape, {.translate = {0.04, 0, 0}}}, jelly, {0.3, 0, 0}});
        Simulation simulation(scene);
        simulation.advance_to(0.1);
        CHECK(simulation.totals(first_body).center.x == Approx(stick ? 0.02 : -0.01).margin(stick ? 2e-3 : 2e-4));
    }
}

TEST_CASE("one body slides on another by Coulomb's law, however they lie to the grid") {
    for (const auto& [degrees, friction] : {std::pair{0.0, 0.0}, {0.0, 0.3}, {25.0, 0.0}, {25.0, 0.3}}) {
        CAPTURE(degrees, friction);
        const double angle = degrees * std::numbers::pi / 180;
        const Vec3 along{std::cos(angle), std::sin(angle), 0}, up{-along.y, along.x, 0};
        const Transform tilt{.rotate = {{0, 0, 1}, degrees}};
        Scene scene =
            block_scene({.gravity = -g * up, .contact = {friction}},
                        {.shape = {Box{{}, {0.08, 0.03, 0.04}}, tilt}, .material = rubber, .velocity = along});
        scene.add_particles({"bed", {Box{{-0.02, -0.03, -0.02}, {0.24, 0, 0.06}}, tilt}, rubber});
        scene.add_collider({.name = "floor", .shape = {Plane{{0, -0.03, 0}}, tilt}, .stick = true});
        Simulation simulation(scene);
        simulation.advance_to(0.12);
        CHECK((1 - dot(velocity_of(simulation, first_body), along)) / (g * 0.12) == Approx(friction).margin(0.05));
        CHECK(dot(simulation.totals(first_body).center, up) == Approx(0.015).margin(0.002));
    }
}

TEST_CASE("a block floats at the depth that Archimedes gives") {
    Scene scene =
        block_scene({.gravity = Keyed<Vec3>::from_keys({{0, {}}, {0.2, {0, -g, 0}}})},
                    {.shape = Box{{0.04, 0.06, 0}, {0.14, 0.1, 0.02}}, .material = NeoHookean{500, 1e5, 0.3}});
    scene.add_particles({"water", Box{{}, {0.18, 0.06, 0.02}}, Fluid{1000, 1e5, 5}});
    scene.add_collider({.name = "tank", .shape = Box{{}, {0.18, 1, 0.02}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(1.2);
    CHECK(simulation.totals(first_body).center.y == Approx(0.06 + 0.02 * 0.1 / 0.18).margin(0.004));
}
