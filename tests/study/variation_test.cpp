#include "collision/blocks.h"

#include <algorithm>

using namespace pl;

namespace {

/// A whole wave along x, in this length. The mean of the exponential of a sine is Bessel's I0.
RandomField wave(double median, double amplitude, double length) {
    return {"wave", median, {{{2 * std::numbers::pi / length, 0, 0}, 0, amplitude}}};
}

} // namespace

TEST_CASE("a bar whose stiffness varies stretches as springs in series", "[study][device]") {
    Scene scene(statics());
    scene.add_solid({.name = "bar",
                     .shape = Mesh(bar({1, 1.0 / 32, 1.0 / 32}, 1.0 / 32, 1)),
                     .material = Linear{1000, 1, 0},
                     .variations = {{"young", wave(1e6, 0.5, 1)}}});
    constrain(scene, "x_min");
    constrain(scene, "surface", "yz");
    scene.add_load({.body = first_body, .where = Set{"x_max"}, .traction = Vec3{100, 0, 0}});
    scene.add_probe({.name = "tip", .body = first_body, .point = {1, 1.0 / 64, 1.0 / 64}});
    const Simulation simulation = run_to(1, scene, EACH_DEVICE());
    CHECK_WITHIN(simulation.displacement(first_probe).x, 1e-4 * std::cyl_bessel_i(0, 0.5), 0.002);
    CHECK(simulation.snapshot().bodies[0].element_arrays.back().name == "young");
}

TEST_CASE("particles whose material varies are still one body", "[study]") {
    const Box rod{{0, 0, 0}, {0.2, 0.02, 0.02}};
    Scene scene({.gravity = ramp(Vec3{g, 0, 0}, 0.4), .mpm = {0.005}});
    scene.add_particles({.name = "rod",
                         .shape = rod,
                         .material = NeoHookean{1, 1e5, 0},
                         .variations = {{"density", wave(1000, 0.5, 0.2)}}});
    scene.add_collider({.name = "clamp", .shape = Plane{{}, {1, 0, 0}}, .stick = true});
    scene.add_probe({.name = "tip", .body = first_body, .point = {0.2, 0.01, 0.01}});
    Simulation simulation(scene, Device::cpu(2));
    const Totals start = simulation.totals(first_body);
    CHECK_WITHIN(start.mass, 0.08 * std::cyl_bessel_i(0, 0.5), 1e-4);
    double moment = 0;
    for (int k = 0; k < 1000; ++k) {
        moment += 0.2 * (k + 0.5) / 1000 * wave(1000, 0.5, 0.2).at({0.2 * (k + 0.5) / 1000, 0, 0}) * 0.2 / 1000;
    }
    CHECK_WITHIN(start.center.x, moment * 4e-4 / start.mass, 1e-3);
    const BodySnapshot body = simulation.snapshot().bodies[0];
    REQUIRE(body.points.size() == 5120);
    for (std::size_t i = 0; i < body.points.size(); i += 97) {
        CHECK_WITHIN(array_of(body, "density")[i], wave(1000, 0.5, 0.2).at(body.points[i]), 0.032);
    }
    simulation.advance_to(0.45);
    CHECK_WITHIN(simulation.displacement(first_probe).x, g * moment / 1e5, 0.05);
}

TEST_CASE("a variation that does not fit its material is refused", "[study]") {
    SolidDef def = block("block");
    def.variations = {{"yung", wave(1e6, 0.5, 0.1)}};
    Scene scene;
    CHECK_THAT(message_of([&] { scene.add_solid(def); }), Mentions("did you mean young"));
    def.variations = {{"poisson", wave(0.45, 0.5, 0.1)}};
    scene.add_solid(def);
    CHECK_THAT(message_of([&] { Simulation(scene, Device::cpu(1)); }), Mentions("bodies.block.material.poisson"));
}
