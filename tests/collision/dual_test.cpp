// Contact forces that are solved for directly, as those of small elastic bodies in a time step are.
#include "collision/blocks.h"

using namespace pl;

namespace {

/// Two blocks, of which the upper lands askew on the lower and slides on it.
Scene landing() {
    SceneDef def{.time = {.step = 0.005}, .gravity = Vec3{0, -g, 0}, .fem = {Integrator::backward_euler}};
    def.contact = {.friction = 0.4, .gap = 1e-4};
    Scene scene(def);
    SolidDef lower = block("lower", {0, 1e-4, 0}), upper = block("upper", {0.013, 0.11, 0.007});
    lower.material = upper.material = jelly;
    upper.velocity = {0.15, -0.3, 0};
    scene.add_solid(lower);
    scene.add_solid(upper);
    scene.add_collider(floor_with(0.4));
    return scene;
}

} // namespace

TEST_CASE("small bodies move as Newton's method with penalty forces moves them, in fewer iterations", "[contact]") {
    Scene with_rigid = landing(); // A second kind of body keeps the system from the direct solver.
    with_rigid.add_rigid({.name = "far", .shapes = {Sphere{{5, 5, 5}, 0.1}}, .density = 1000});
    const Simulation direct = run_to(0.2, landing()), penalty = run_to(0.2, with_rigid);
    const Vec3 start = Simulation(landing(), Device::cpu(1)).totals(second_body).center;
    const Vec3 found = direct.totals(second_body).center, wanted = penalty.totals(second_body).center;
    CHECK(distance(found, wanted) < 0.01 * distance(start, wanted));
    CHECK(crossings(direct.snapshot()) == 0);
    CHECK(direct.statistics().newton_iterations < penalty.statistics().newton_iterations);
    CHECK(4 * direct.statistics().linear_iterations < penalty.statistics().linear_iterations);
    CHECK(run_to(0.2, landing(), Device::cpu(3)).totals(second_body).center == found);
}

TEST_CASE("a stack at rest takes at most two Newton iterations a step, and its floor carries its weight", "[contact]") {
    Simulation simulation = run_to(2, landing());
    const Statistics before = simulation.statistics();
    simulation.advance_to(2.2);
    const Statistics after = simulation.statistics();
    CHECK(after.newton_iterations - before.newton_iterations <= 2 * (after.steps - before.steps));
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 2 * g, 1e-3);
    CHECK_WITHIN(simulation.contact_force(second_body, first_body).y, g, 1e-3);
}

TEST_CASE("a body slides by Coulomb's law beside one that is a million times as heavy", "[contact]") {
    Scene scene({.time = {.step = 0.002}, .gravity = Vec3{0, -g, 0}, .fem = {Integrator::backward_euler}});
    scene.add_solid({.name = "light",
                     .shape = Box{{0.2, 0, 0}, {0.3, 0.02, 0.1}},
                     .material = NeoHookean{.density = 5e-3, .young = 10, .poisson = 0.3},
                     .velocity = {1, 0, 0},
                     .order = 1,
                     .element_size = 0.025});
    scene.add_solid(block("heavy"));
    scene.add_collider(floor_with(0.3));
    const Totals light = run_to(0.2, scene).totals(first_body);
    CHECK_WITHIN(1 - light.momentum.x / light.mass, 0.3 * g * 0.2, 0.005);
}

TEST_CASE("a support that presses a bar slowly on a floor feels Hooke's law", "[contact]") {
    const int order = GENERATE(1, 2);
    Scene scene =
        solid_scene({.time = {.step = 0.1}, .fem = {Integrator::bdf2}}, bar({0.1, 0.2, 0.1}, 0.05, order), hooke);
    constrain(scene, "y_max", "y", {.translate = ramp(Vec3{0, -0.002, 0})});
    scene.add_collider(floor_with(0));
    Simulation simulation = run_to(1.5, scene);
    simulation.advance_to(2);
    CHECK_WITHIN(simulation.reaction(first_collider).force.y, 1e6 * 0.01 * 0.01, 0.01);
    CHECK(simulation.statistics().linear_iterations < 2 * simulation.statistics().newton_iterations);
}
