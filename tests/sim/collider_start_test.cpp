// Where a collider is drawn does not matter: it starts where its motion has it at time 0.
#include "collision/blocks.h"

using namespace pl;

namespace {

constexpr double squeeze = 1e-4;

/// A plate that starts on top of a cube of side `top`, and comes down by `travel` until time `end`. If it is drawn
/// `elsewhere`, it is drawn upright, through the cube.
ColliderDef plate(double top, double travel, double end, bool elsewhere) {
    const Box box{{-2 * top, 0, -2 * top}, {2 * top, top / 2, 2 * top}};
    const Vec3 start = elsewhere ? Vec3{0, top, 0} : Vec3{};
    ColliderDef def{.name = "plate",
                    .shape = {box, {.rotate = {{0, 1, 0}, 90}, .translate = {top / 2, top, 0}}},
                    .motion = {.translate = Keyed<Vec3>::from_keys({{0, start}, {end, start - Vec3{0, travel, 0}}})}};
    if (elsewhere) { // These two rotations add up to that one.
        def.shape.transform = {.rotate = {{-1, 1, 1}, 120}, .translate = {top / 2, 0, 0}};
        def.motion.rotate = {{0, 0, 1}, -90.0, {top / 2, 0, 0}};
    }
    return def;
}

/// A cube on rollers, whose stiffness is 1e5.
Scene cube_on_rollers(const SceneDef& def, const Material& material) {
    Scene scene = solid_scene(def, bar(cube.max, 0.05, 1), material);
    constrain(scene, "x_min", "x");
    constrain(scene, "y_min", "y");
    constrain(scene, "z_min", "z");
    return scene;
}

} // namespace

TEST_CASE("a static analysis starts a collider where its motion has it at time 0", "[colliders][device]") {
    // It would yield if the plate came through it on its way to the start.
    Scene scene = cube_on_rollers(statics(), VonMises{1000, 1e6, 0.3, 1e4, 1e5});
    const ColliderId id = scene.add_collider(plate(0.1, squeeze, 1, GENERATE(false, true)));
    Simulation simulation = run_to(1, scene, EACH_DEVICE());
    CHECK_WITHIN(-simulation.reaction(id).force.y, 1e5 * squeeze, 0.005);
    const Motion& motion = scene.colliders()[0].motion;
    simulation.steer(id, {motion.translate.at(0) - Vec3{0, 2 * squeeze, 0}, motion.rotate.degrees.at(0)}, 1.1);
    simulation.advance_to(1.1);
    CHECK_WITHIN(-simulation.reaction(id).force.y, 2e5 * squeeze, 0.005);
}

TEST_CASE("a collider that is in a body at time 0 is pressed in from where it is drawn", "[colliders]") {
    const bool constant = GENERATE(true, false);
    const Vec3 down{0, -squeeze, 0};
    const auto scene_of = [&](const SceneDef& def) {
        Scene scene = cube_on_rollers(def, hooke);
        scene.add_collider({.name = "lid",
                            .shape = Plane{{0, 0.1, 0}, {0, -1, 0}},
                            .motion = {.translate = constant ? Keyed<Vec3>(down)
                                                             : Keyed<Vec3>::from_keys({{0, 0.5 * down}, {1, down}})}});
        return scene;
    };
    const Simulation simulation = run_to(1, scene_of(statics()));
    CHECK_WITHIN(-simulation.reaction(first_collider).force.y, 1e5 * squeeze, 0.005);
    CHECK(warnings_of(simulation).empty() == constant);
    CHECK_THAT(message_of([&] { run_to(1, scene_of({.contact = {.gap = 1e-6}})); }), Mentions("overlap at the start"));
}

TEST_CASE("a constant motion moves a collider that is drawn touching, and places any other", "[colliders][device]") {
    const Device device = EACH_DEVICE();
    const auto scene_of = [](double height, bool stick, const Keyed<Vec3>& lift) {
        Scene scene = cube_on_rollers(statics(), Linear{1000, 1e6, 0});
        scene.add_collider({.name = "grip",
                            .shape = Box{{-1, height, -1}, {1, 0.3, 1}},
                            .stick = stick,
                            .motion = {.translate = lift}});
        return scene;
    };
    const Simulation pulled = run_to(1, scene_of(0.1, true, Vec3{0, squeeze, 0}), device);
    const Simulation by_keys = run_to(1, scene_of(0.1, true, ramp(Vec3{0, squeeze, 0})), device);
    CHECK_WITHIN(pulled.reaction(first_collider).force.y, by_keys.reaction(first_collider).force.y, 1e-4);
    CHECK_WITHIN(pulled.reaction(first_collider).force.y, 1e5 * squeeze, 0.01); // The bond is a spring in series.
    CHECK(warnings_of(pulled).empty());

    const Scene through = scene_of(0.2, false, Vec3{0, -0.5, 0});
    const Simulation placed = run_to(1, through, device);
    CHECK(placed.totals(first_body).strain_energy == 0);
    CHECK_THAT(warnings_of(placed), Mentions("\"grip\" is constant"));
    CHECK(warnings_of(Simulation(through.with_defaults_of(1))).empty()); // It starts where it is drawn.
}

TEST_CASE("a dynamic analysis does not depend on where a collider is drawn", "[colliders][device]") {
    const Device device = EACH_DEVICE();
    const Integrator integrator = GENERATE(Integrator::bdf2, Integrator::explicit_steps);
    const auto solid = [&](bool elsewhere) {
        Scene scene = cube_on_rollers({.time = {.step = 1e-3}, .fem = {integrator}}, hooke);
        scene.add_collider(plate(0.1, squeeze, 0.01, elsewhere));
        return run_to(0.01, scene, device).totals(first_body).strain_energy;
    };
    CHECK_WITHIN(solid(true), solid(false), 1e-6);
}

TEST_CASE("particles do not depend on where a collider is drawn", "[colliders][device]") {
    const Device device = EACH_DEVICE();
    const auto momentum = [&](bool elsewhere) {
        Scene scene = block_scene();
        scene.add_collider(plate(0.04, 0.004, 0.004, elsewhere));
        return run_to(0.004, scene, device).totals(first_body).momentum.y;
    };
    CHECK_WITHIN(momentum(true), momentum(false), 1e-3);
}
