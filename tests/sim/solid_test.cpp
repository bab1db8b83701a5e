// What a simulation of solids refuses, warns of, and gives back.
#include "fem/solids.h"
#include "geometry/tet_topology.h"

#include <numbers>

using namespace pl;

namespace {

Scene cube_scene(const SceneDef& def = statics(), const Material& material = rubber, int order = 1) {
    return solid_scene(def, bar({1, 1, 1}, 0.5, order), material);
}

std::string refusal_of(const Scene& scene) {
    return message_of([&] { Simulation(scene, Device::cpu(1)); });
}

} // namespace

TEST_CASE("a static body that is not constrained is refused, with what it can still do", "[fem]") {
    Scene scene = cube_scene(statics({1, 0, 0}));
    CHECK_THAT(refusal_of(scene), Mentions("solid") && Mentions("move in any direction") && Mentions("do not balance"));
    constrain(scene, "y_min", "y");
    CHECK_THAT(refusal_of(scene), Mentions("slide along x and z"));
    scene.add_support({"pin", first_body, Sphere{{}, 0.01}, "xz"});
    CHECK_THAT(refusal_of(scene), Mentions("turn about an axis along") && Mentions("1, 0]"));
    constrain(scene, "x_min", "x");
    CHECK(run_to(1, scene).totals(first_body).strain_energy > 0);
}

TEST_CASE("a piece that hangs from the rest by one node has no static equilibrium", "[fem]") {
    const Tetrahedra mesh{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 2}, {0, 1, 2}, {0, 0, 2}},
                          1,
                          {0, 1, 2, 3, 3, 4, 5, 6},
                          {{"base", {0, 1, 2}}}};
    Scene scene = solid_scene(statics({0, 0, -g}), with_order(mesh, GENERATE(1, 2)), hooke);
    constrain(scene, "base");
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("not constrained"));
}

TEST_CASE("supports may overlap where they agree, and the first takes the reaction", "[fem]") {
    Scene scene = cube_scene(statics({0, -1, 0}));
    constrain(scene, "y_min", "y");
    const SupportId second = scene.add_support({"all", first_body, Box{{0, 0, 0}, {1, 0, 1}}});
    const Simulation simulation = run_to(1, scene);
    CHECK_WITHIN(simulation.reaction(first_support).force.y, 1000, 1e-7);
    CHECK(simulation.reaction(second).force.y == 0);
    constrain(scene, "x_min", "x", {.translate = ramp(Vec3{0.1, 0, 0})});
    CHECK_THAT(refusal_of(scene), Mentions("supports.x_min") && Mentions("all") && Mentions("along x"));
}

TEST_CASE("a selection or a probe that misses the body is refused", "[fem]") {
    Scene scene = cube_scene({});
    SECTION("a set that is misspelt") {
        constrain(scene, "x_mim");
        CHECK_THAT(refusal_of(scene), Mentions("supports.x_mim.select.set") && Mentions("x_min"));
    }
    SECTION("a shape beside it") {
        scene.add_support({"far", first_body, Sphere{{5, 0, 0}, 1}});
        CHECK_THAT(refusal_of(scene), Mentions("holds no node") && Mentions("[1, 1, 1]"));
    }
    SECTION("a load on an edge") {
        scene.add_load({.body = first_body, .where = Box{{0, 0, 0}, {1, 0, 0}}, .pressure = 1});
        CHECK_THAT(refusal_of(scene), Mentions("loads.0.select") && Mentions("outer face"));
    }
    SECTION("a probe outside") {
        scene.add_probe({"lost", first_body, {2, 0, 0}});
        CHECK_THAT(refusal_of(scene), Mentions("probes.lost.point"));
    }
}

TEST_CASE("a mesh too fine for the memory is refused before it is made", "[fem]") {
    Scene scene;
    scene.add_solid({.name = "solid", .shape = Box{{0, 0, 0}, {1, 1, 1}}, .material = rubber, .element_size = 1e-4});
    CHECK_THAT(refusal_of(scene), Mentions("bodies.solid.element_size") && Mentions("memory"));
}

TEST_CASE("a body that is crushed flat fails, and says where", "[fem]") {
    Scene scene = cube_scene({.fem = {GENERATE(Integrator::statics, Integrator::bdf2, Integrator::explicit_steps)}});
    for (const std::string set : {"x_min", "x_max", "y_min", "z_min", "z_max"}) {
        constrain(scene, set, set.substr(0, 1));
    }
    constrain(scene, "y_max", "y", {.translate = ramp(Vec3{0, -1.5, 0})});
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("solid") && Mentions("crushed flat"));
}

TEST_CASE("a pull that the material cannot carry is an error", "[fem]") {
    Scene scene = cube_scene(statics(), NeoHookean{1000, 1e6, 0});
    for (const std::string set : {"x_min", "y_min", "z_min"}) {
        constrain(scene, set, set.substr(0, 1));
    }
    for (const char* set : {"x_max", "y_max", "z_max"}) { // The stress of an even stretch peaks at 0.385 mu.
        scene.add_load({.body = first_body, .where = Set{set}, .pressure = ramp(-0.5 * 5e5)});
    }
    CHECK_THAT(message_of<SimulationError>([&] { run_to(1, scene); }), Mentions("finds no equilibrium"));
}

TEST_CASE("a long step can be stopped, and leaves the body as it was", "[fem]") {
    Scene scene = solid_scene(statics({0, -g, 0}), bar({1, 0.1, 0.1}, 0.1, 2), rubber);
    constrain(scene, "x_min");
    Simulation simulation(scene, Device::cpu(1));
    simulation.advance_to(1, [] { return false; });
    CHECK(simulation.statistics().steps == 0);
    CHECK(simulation.totals(first_body).strain_energy == 0);
    for (int calls = 0; calls < 100 && simulation.time() < 1; ++calls) {
        simulation.advance_to(1, [] { return false; });
    }
    CHECK_WITHIN(simulation.totals(first_body).strain_energy, run_to(1, scene).totals(first_body).strain_energy, 1e-6);
}

TEST_CASE("the area that each load acts on is told", "[fem]") {
    Scene scene;
    scene.add_solid(
        {.name = "solid", .shape = Cylinder{{}, {0, 0, 3}, 1}, .material = rubber, .order = 2, .element_size = 0.4});
    scene.add_load({.body = first_body, .where = Set{"side"}, .pressure = 1});
    scene.add_load({.body = first_body, .where = Set{"to"}, .pressure = 1});
    const std::vector<double> areas = Simulation(scene, Device::cpu(1)).load_areas();
    CHECK_WITHIN(areas.at(0), 6 * std::numbers::pi, 1e-4);
    CHECK_WITHIN(areas.at(1), std::numbers::pi, 1e-4);
}

TEST_CASE("doubtful models are warned of", "[fem]") {
    const auto warnings = [](const Scene& scene) { return warnings_of(Simulation(scene, Device::cpu(1))); };
    const NeoHookean tight{1000, 1e6, 0.49};
    CHECK(warnings(cube_scene({})).empty());
    CHECK_THAT(warnings(cube_scene({}, tight)), Mentions("will lock"));
    CHECK(warnings(cube_scene({}, tight, 2)).empty());
    CHECK_THAT(warnings(solid_scene({}, bar({1, 0.1, 0.1}, 0.05, 1), rubber)), Mentions("too stiff in bending"));

    CHECK_THAT(warnings(cube_scene({.fem = {Integrator::explicit_steps, {.stiffness = 1}}})),
               Mentions("damping.stiffness"));

    Scene turned = cube_scene(statics(), hooke);
    constrain(turned, "x_min", "xyz", {.rotate = {.degrees = Keyed<double>::from_keys({{0, 0}, {0.5, 60}, {1, 0}})}});
    CHECK_THAT(warnings_of(run_to(1, turned)), Mentions("too far for the \"linear\" model"));
}

TEST_CASE("particles and solids run in one scene, each under its own id", "[fem][device]") {
    Scene scene({.gravity = {0, -g, 0}, .mpm = {.cell = 0.01}, .contact = {.enabled = false}});
    const BodyId solid = scene.add_solid(
        {.name = "solid", .shape = block_shape, .material = jelly, .velocity = {1, 0, 0}, .element_size = 0.04});
    const BodyId particles = scene.add_particles({.name = "particles", .shape = block_shape, .material = jelly});
    const ProbeId on_particles = scene.add_probe({"a", particles, {0.02, 0.02, 0.02}});
    const ProbeId on_solid = scene.add_probe({"b", solid, {0.02, 0.02, 0.02}});
    const Simulation simulation = run_to(0.004, scene, EACH_DEVICE());
    CHECK_WITHIN(simulation.displacement(on_solid).x, 0.004, 1e-6);
    CHECK(std::abs(simulation.displacement(on_particles).x) < 1e-7);
    CHECK_WITHIN(simulation.totals(solid).momentum.y, simulation.totals(particles).momentum.y, 1e-4);
    const Snapshot snapshot = simulation.snapshot();
    CHECK(snapshot.bodies[0].elements.size() == 10 * simulation.statistics().elements);
    CHECK(snapshot.bodies[1].points.size() == simulation.statistics().particles);
}
