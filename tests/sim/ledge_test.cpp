// Sand and liquids at the edges of colliders.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

constexpr MohrCoulomb loose_sand{.density = 1500, .young = 1e5, .poisson = 0.3, .friction_angle = 30};

} // namespace

TEST_CASE("sand leaves a slot of eight cells at Beverloo's rate, whether its floor is a box or a mesh") {
    constexpr double cell = 0.005, slot = 0.04;
    constexpr Box floor{{slot / 2, -0.01, -1}, {1, 0, 1}};
    Scene scene = block_scene({.gravity = {0, -g, 0}, .mpm = {cell}},
                              {.shape = Box{{}, {0.06, 0.14, cell}}, .material = loose_sand});
    scene.add_collider({.name = "floor",
                        .shape = GENERATE(true, false) ? Shape{floor} : Shape{box_soup(floor).mesh()},
                        .friction = 0.6});
    scene.add_collider({.name = "half", .shape = Box{{0, -1, 0}, {0.06, 1, cell}}, .inside_out = true});
    scene.add_sink({"below", Box{splat(-1.0), {1, -0.025, 1}}});
    Simulation simulation(scene);
    simulation.advance_to(0.15);
    const double before = simulation.totals(first_body).mass;
    simulation.advance_to(0.3);
    const double flow = 2 * (before - simulation.totals(first_body).mass) / 0.15 / cell;
    CHECK(flow / (1500 * std::sqrt(g) * std::pow(slot, 1.5)) == Approx(1.03).epsilon(0.12));
}

TEST_CASE("a little sand on the very edge of a table gains no more speed than by falling", "[device]") {
    Scene scene =
        block_scene({.gravity = {0, -g, 0}},
                    {.shape = Box{{-0.01, 0, 0}, {0, 0.005, 0.01}}, .material = loose_sand, .velocity = {0.02, 0, 0}});
    scene.add_collider({.name = "table", .shape = Box{splat(-1.0), {0, 0, 1}}, .friction = 0.6});
    Simulation simulation(scene, EACH_DEVICE());
    const auto energy = [&] {
        const Totals sand = simulation.totals(first_body);
        return sand.kinetic_energy / sand.mass + g * sand.center.y;
    };
    const double first = energy();
    for (int frame = 1; frame <= 5; ++frame) {
        simulation.advance_to(0.03 * frame);
        CHECK(energy() < first + g * 0.007); // It may begin to fall from 0.7 cell before the edge.
    }
}

TEST_CASE("an edge that another collider closes is no ledge, so a fitted piston feels a liquid's bulk modulus") {
    Scene scene = block_scene({.mpm = {0.005, 300}}, {.material = water});
    const Motion stroke{.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.05, {0, -0.002, 0}}})};
    scene.add_collider({.name = "left", .shape = Box{{0, 0.04, 0}, {0.02, 1, 0.04}}, .motion = stroke});
    scene.add_collider({.name = "right", .shape = Box{{0.02, 0.04, 0}, {0.04, 1, 0.04}}, .motion = stroke});
    scene.add_collider({.name = "barrel", .shape = Box{{}, {0.04, 1, 0.04}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(0.25);
    simulation.advance_to(0.3);
    const double force = simulation.reaction(first_collider).force.y + simulation.reaction(ColliderId{1}).force.y;
    CHECK(-force == Approx(1e5 * (1 / 0.95 - 1) * 0.04 * 0.04).epsilon(0.06));
}
