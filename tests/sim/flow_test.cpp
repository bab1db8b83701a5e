// Particles of metal, sand, snow and liquid, against formulas.
#include "support/scenes.h"
#include "support/testing.h"

using namespace pl;

namespace {

Motion press(double by, double end) {
    return {.translate = Keyed<Vec3>::from_keys({{0, {}}, {end, {0, -by, 0}}})};
}

double mean_of(const BodySnapshot& body, std::string_view name, std::size_t component = 0) {
    const std::vector<float>& values = array_of(body, name);
    double sum = 0;
    for (std::size_t i = component; i < values.size(); i += values.size() / body.points.size()) {
        sum += values[i];
    }
    return sum / static_cast<double>(body.points.size());
}

} // namespace

TEST_CASE("a metal block that is upset flows at its yield stress, and keeps its volume") {
    Scene scene = block_scene({.mpm = {0.005}}, {.material = VonMises{1000, 1e6, 0.3, 5e3, 2e4}});
    scene.add_collider({.name = "anvil", .shape = Plane{}});
    scene.add_collider({.name = "die", .shape = Plane{{0, 0.04, 0}, {0, -1, 0}}, .motion = press(0.012, 0.12)});
    Simulation simulation(scene);
    simulation.advance_to(0.119);
    const Snapshot snapshot = simulation.snapshot();
    const double plastic = mean_of(snapshot.bodies[0], "plastic_strain");
    CHECK(plastic == Approx(-std::log(0.7)).epsilon(0.15));
    CHECK(-mean_of(snapshot.bodies[0], "stress", 1) == Approx(5e3 + 2e4 * plastic).epsilon(0.05));
    CHECK(snapshot.bodies[0].totals.volume == Approx(6.4e-5).epsilon(0.01));
}

TEST_CASE("the step shortens as snow packs") {
    Scene scene = block_scene({}, {.material = Snow{400, 1e5, 0.2, 0.025, 0.0075, 10}});
    scene.add_collider({.name = "box", .shape = Box{{}, {0.04, 1, 0.04}}, .inside_out = true});
    scene.add_collider({.name = "ram", .shape = Plane{{0, 0.04, 0}, {0, -1, 0}}, .motion = press(0.016, 0.08)});
    Simulation simulation(scene);
    const double first = simulation.statistics().step;
    simulation.advance_to(0.08);
    const double packed = mean_of(simulation.snapshot().bodies[0], "J");
    CHECK(packed == Approx(0.6).margin(0.1));
    CHECK(simulation.statistics().step < first * std::exp(-5 * (1 - packed / 0.975)));
}

TEST_CASE("sand does not swell as it is stirred") {
    Scene scene = block_scene({.gravity = {0, -g, 0}}, {.shape = Cylinder{{}, {0, 0.05, 0}, 0.06}, .material = sand});
    scene.add_collider({.name = "pot", .shape = Cylinder{{}, {0, 1, 0}, 0.06}, .friction = 0.3, .inside_out = true});
    Motion stir{.rotate = {{0, 1, 0}, Keyed<double>::from_keys({{0, 0}, {1.5, 1080}})}};
    stir.translate = Keyed<Vec3>::from_keys({{0, {}}, {0.2, {0, -0.04, 0}}, {1.3, {0, -0.04, 0}}, {1.5, {0, 0.1, 0}}});
    scene.add_collider({.name = "spoon", .shape = Sphere{{0.03, 0.066, 0}, 0.015}, .friction = 0.3, .motion = stir});
    Simulation simulation(scene);
    simulation.advance_to(1.8);
    const Snapshot snapshot = simulation.snapshot();
    CHECK(mean_of(snapshot.bodies[0], "plastic_strain") > 1);
    CHECK(2 * snapshot.bodies[0].totals.center.y == Approx(0.05).epsilon(0.08));
}

TEST_CASE("still water stays still with a hydrostatic pressure, wherever its walls lie in the cells") {
    const auto [corner, is_coupled] = GENERATE(
        table<Vec3, bool>({{Vec3{}, false}, {Vec3{0.003, 0.002, 0}, false}, {splat(0.005), false}, {Vec3{}, true}}));
    const Box pool{corner, corner + Vec3{0.08, 0.1, 0.08}};
    Scene scene = block_scene({.gravity = Keyed<Vec3>::from_keys({{0, {}}, {0.2, {0, -g, 0}}})},
                              {.shape = pool, .material = water});
    scene.add_collider({.name = "tank", .shape = Box{pool.min, pool.max + Vec3{0, 1, 0}}, .inside_out = true});
    if (is_coupled) {
        const Box lid{{0.02, 0.3, 0.02}, {0.06, 0.34, 0.06}};
        const BodyId solid =
            scene.add_solid({.name = "lid", .shape = lid, .material = rubber, .order = 1, .element_size = 0.04});
        scene.add_support({"hook", solid, Shape{Box{{0, 0.34, 0}, splat(1.0)}}});
    }
    Simulation simulation(scene);
    simulation.advance_to(1.5);
    const Snapshot snapshot = simulation.snapshot();
    const BodySnapshot& body = snapshot.bodies[0];
    const double depth = 2 * (body.totals.center.y - corner.y);
    double squares = 0;
    for (std::size_t i = 0; i < body.points.size(); ++i) {
        squares += std::pow(-array_of(body, "stress")[6 * i] - 1000 * g * (0.1 + corner.y - body.points[i].y), 2);
    }
    CHECK(std::sqrt(squares / static_cast<double>(body.points.size())) < 0.05 * 1000 * g * 0.1);
    CHECK(std::sqrt(2 * body.totals.kinetic_energy / body.totals.mass) < 0.005 * std::sqrt(g * 0.1));
    CHECK(depth ==
          Approx(0.1 * (1 - 2 * 1000 * g * 0.1 / 3e5)).epsilon(0.005)); // Its mean height, as it is compressed.
}

TEST_CASE("poured water fills a tank to its own volume") {
    Scene scene({.gravity = {0, -g, 0}, .mpm = {0.01}});
    scene.add_emitter({"jet", Fluid{1000, 1e5, 0.3}, {0.05, 0.12, 0.05}, 0.02, {0, -0.8, 0}, 0, 0.5});
    scene.add_collider({.name = "tank", .shape = Box{{}, {0.1, 1, 0.1}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(1.5);
    const Totals pool = simulation.totals(first_body);
    CHECK(2 * pool.center.y == Approx(pool.mass / 1000 / 0.01).epsilon(0.03));
}

TEST_CASE("a liquid between a still wall and a moving one drags by its viscosity") {
    constexpr double gap = 0.04, length = 0.6, depth = 0.01, speed = 0.05, viscosity = 30;
    Scene scene = block_scene({.mpm = {0.005}},
                              {.shape = Box{{}, {length, gap, depth}}, .material = Fluid{1000, 1e4, viscosity}});
    scene.add_collider({.name = "bed", .shape = Plane{}, .stick = true});
    scene.add_collider({.name = "lid",
                        .shape = Plane{{0, gap, 0}, {0, -1, 0}},
                        .stick = true,
                        .motion = {.translate = Keyed<Vec3>::from_keys({{0, {}}, {1, {speed, 0, 0}}})}});
    scene.add_collider({.name = "slot", .shape = Box{{-1, -1, 0}, {1, 1, depth}}, .inside_out = true});
    Simulation simulation(scene);
    simulation.advance_to(0.04);
    simulation.advance_to(0.05);
    CHECK(simulation.reaction(first_collider).force.x ==
          Approx(-viscosity * speed / gap * length * depth).epsilon(0.12));
}
