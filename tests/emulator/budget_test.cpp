// What a step may cost a GPU in launches, and in waits of the host. docs/performance.md has the same table.
#include "fem/solids.h"
#include "mpm/particles/particles.h"
#include "pliant/field/field.h"

#include <emulator.h>

using namespace pl;

namespace {

struct Cost {
    double launches, waits;
};

/// For each of what `count` counts.
Cost cost_of(const Scene& scene, double end, std::int64_t Statistics::* count = &Statistics::steps) {
    Simulation simulation(scene, Device::cuda());
    const emulator::Counts before = emulator::counts();
    simulation.advance_to(end);
    const auto done = static_cast<double>(simulation.statistics().*count);
    REQUIRE(done >= 10);
    return {static_cast<double>(emulator::counts().launches - before.launches) / done,
            static_cast<double>(emulator::counts().waits - before.waits) / done};
}

Scene beam_scene(Integrator integrator) {
    Scene scene = solid_scene({.gravity = {0, -g, 0}, .contact = {.enabled = false}, .fem = {integrator}},
                              bar({0.4, 0.1, 0.1}, 0.05, 2), rubber);
    constrain(scene, "x_min");
    return scene;
}

} // namespace

TEST_CASE("a step of particles is a few launches, and the host waits once in many", "[device]") {
    const auto [material, has_collider, launches] =
        GENERATE(table<Material, bool, int>({{jelly, false, 3}, {jelly, true, 10}, {water, true, 10}}));
    Scene scene = block_scene({.time = {.step = 1e-4}}, {.material = material});
    if (has_collider) {
        scene.add_collider({.name = "floor", .shape = Plane{}});
    }
    const Cost cost = cost_of(scene, 200e-4);
    const int for_peaks = has_collider ? 200 / 8 + 2 : 0;        // Forces are sampled once in 8 steps, and read once.
    const int for_start = has_collider ? 60 : 0;                 // The first step has 30 more sweeps.
    const bool shifts = std::holds_alternative<Fluid>(material); // Once, with a sort.
    CHECK(cost.launches <= (launches * 201 + 1 + for_peaks + for_start + (shifts ? 110 : 0)) / 200.0);
    CHECK(cost.waits <= (6 + (has_collider ? 1 : 0) + (shifts ? 13 : 0)) / 200.0); // The peaks are read at the end.
}

TEST_CASE("no idle steps are queued past a look for large strains", "[device]") {
    const Cost cost = cost_of(block_scene({.time = {.step = 1e-4}}, {.particles_per_cell = 1}), 192e-4);
    CHECK(cost.launches <= 4);
    CHECK(cost.waits <= 0.2);
}

TEST_CASE("with sorting, a step of particles keeps to the budget that the automatic choice assumes", "[device]") {
    const Vec3 velocity{5, 0, 0};
    Scene scene = block_scene({.gravity = Vec3{0, -g, 0}}, {.material = water, .velocity = velocity});
    scene.add_particles({.name = "other",
                         .shape = {block_shape, {.translate = {0, 0.04, 0}}},
                         .material = jelly,
                         .velocity = velocity});
    scene.add_collider({.name = "floor", .shape = Plane{}});
    const Cost cost = cost_of(scene, 0.03);
    CHECK(cost.launches <= 27);
    CHECK(cost.waits <= 1.75);
}

TEST_CASE("a Newton iteration with contact keeps to its budget of launches and waits", "[device]") {
    Scene scene = solid_scene({.time = {.step = 0.01}, .gravity = {0, -g, 0}}, bar({0.2, 0.1, 0.1}, 0.05, 1), rubber);
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.3});
    const Cost cost = cost_of(scene, 0.1, &Statistics::newton_iterations);
    CHECK(cost.launches <= 200);
    CHECK(cost.waits <= 50);
}

TEST_CASE("solids keep to their budgets of launches and waits", "[device]") {
    // Long enough to hold a peak of the strain energy, where the stress is recovered.
    const Cost step = cost_of(beam_scene(Integrator::explicit_steps), 0.08);
    CHECK(step.launches <= 5);
    CHECK(step.waits <= 0.25);
    const Cost iteration = cost_of(beam_scene(Integrator::statics), 1, &Statistics::linear_iterations);
    CHECK(iteration.launches <= 70);
    CHECK(iteration.waits <= 9);
}

TEST_CASE("a warp reads each number of its particles from one line", "[device]") {
    const auto executor = make_executor(Device::cuda());
    Field field(*executor);
    Subfield& items = mpm::Particles::declare(field);
    items.resize(96);
    const mpm::Particles particles = mpm::Particles::of(items);
    for (const View<float> number :
         {particles.strain.row(2).row(1), particles.initial_offset.row(0), particles.offset.row(2), particles.volume,
          particles.velocity_gradient.row(0).row(0)}) {
        CHECK(reinterpret_cast<std::uintptr_t>(number.address(64)) % 128 == 0);
        CHECK(number.address(95) == number.address(64) + 31);
    }
}
