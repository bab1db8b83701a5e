// What a step may cost a GPU in launches, and in waits of the host. docs/performance.md has the same table.
#include "fem/solids.h"
#include "mpm/particles.h"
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
    hold(scene, "x_min");
    return scene;
}

} // namespace

TEST_CASE("a step of particles is a few launches, and the host waits once in many", "[device]") {
    const auto [material, walled, launches] =
        GENERATE(table<Material, bool, int>({{jelly, false, 3}, {jelly, true, 5}, {water, true, 7}}));
    Scene scene = block_scene({.time = {.step = 1e-4}}, {.material = material});
    if (walled) {
        scene.add_collider({.name = "floor", .shape = Plane{}});
    }
    const Cost cost = cost_of(scene, 200e-4);
    CHECK(cost.launches <= (launches * 201 + 1) / 200.0);
    CHECK(cost.waits <= 5 / 200.0);
}

TEST_CASE("solids keep to their budgets of launches and waits", "[device]") {
    const Cost step = cost_of(beam_scene(Integrator::explicit_steps), 0.02);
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
    for (const View<float> number : {particles.strain.row(2).row(1), particles.seat.row(0), particles.offset.row(2),
                                     particles.volume, particles.velocity_gradient.row(0).row(0)}) {
        CHECK(reinterpret_cast<std::uintptr_t>(number.address(64)) % 128 == 0);
        CHECK(number.address(95) == number.address(64) + 31);
    }
}
