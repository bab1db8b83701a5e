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

/// For each of `done` pieces of work.
Cost cost_since(const emulator::Counts& before, std::int64_t done) {
    return {static_cast<double>(emulator::counts().launches - before.launches) / static_cast<double>(done),
            static_cast<double>(emulator::counts().waits - before.waits) / static_cast<double>(done)};
}

/// For each of what `count` counts.
Cost cost_of(const Scene& scene, double end, std::int64_t Statistics::* count = &Statistics::steps) {
    Simulation simulation(scene, Device::cuda());
    const emulator::Counts before = emulator::counts();
    simulation.advance_to(end);
    const std::int64_t done = simulation.statistics().*count;
    REQUIRE(done >= 10);
    return cost_since(before, done);
}

Scene beam_scene(Integrator integrator) {
    Scene scene = solid_scene({.gravity = {0, -g, 0}, .contact = {.enabled = false}, .fem = {integrator}},
                              bar({0.4, 0.1, 0.1}, 0.05, 2), rubber);
    constrain(scene, "x_min");
    return scene;
}

/// Soft balls in a bin, in three layers. Each lies over the hollows of the one below, and almost touches it.
Scene pile_scene(int across, Integrator integrator, double height = 0) {
    const double radius = 0.03, pitch = 2.02 * radius;
    Scene scene({.time = {.step = 0.005}, .gravity = {0, -g, 0}, .contact = {.friction = 0.3}, .fem = {integrator}});
    for (int layer = 0; layer < 3; ++layer) {
        const int count = across - layer % 2;
        const double inset = layer % 2 == 0 ? 0.5 : 1;
        for (int k = 0; k < count * count; ++k) {
            const auto [row, column] = std::div(k, count);
            const Vec3 center{(row + inset) * pitch, height + radius + layer * pitch / sqrt(2.0),
                              (column + inset) * pitch};
            scene.add_solid({.name = "ball" + std::to_string(scene.bodies().size()),
                             .shape = Sphere{center, radius},
                             .material = NeoHookean{.density = 1000, .young = 3e4, .poisson = 0.4},
                             .order = 1,
                             .element_size = 0.02});
        }
    }
    scene.add_collider(
        {.name = "bin", .shape = Box{{}, {across * pitch, 1, across * pitch}}, .friction = 0.3, .inside_out = true});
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
    CHECK(cost.launches <= 180);
    CHECK(cost.waits <= 28);
}

TEST_CASE("solids keep to their budgets of launches and waits", "[device]") {
    // Long enough to hold a peak of the strain energy, where the stress is recovered.
    const Cost step = cost_of(beam_scene(Integrator::explicit_steps), 0.08);
    CHECK(step.launches <= 5);
    CHECK(step.waits <= 0.25);
    const Cost iteration = cost_of(beam_scene(Integrator::statics), 1, &Statistics::linear_iterations);
    CHECK(iteration.launches <= 65);
    CHECK(iteration.waits <= 3.5);
}

TEST_CASE("with contact, 97 balls take the launches and waits of 9", "[device]") {
    struct Costs {
        Cost linear, newton;
    };
    const auto costs_of = [](int across, std::size_t balls) {
        Scene scene = pile_scene(across, Integrator::backward_euler);
        REQUIRE(scene.bodies().size() == balls);
        // With this many nodes, the callback comes in each linear iteration. The least between two calls is one of
        // those.
        scene.add_solid({.name = "block",
                         .shape = Box{{0.01, 0.5, 0.01}, {0.11, 0.6, 0.11}},
                         .material = rubber,
                         .order = 2,
                         .element_size = 0.017});
        Simulation simulation(scene, Device::cuda());
        const emulator::Counts first = emulator::counts();
        emulator::Counts last = first;
        Cost linear{HUGE_VAL, HUGE_VAL};
        simulation.advance_to(0.005, [&] {
            const Cost since = cost_since(std::exchange(last, emulator::counts()), 1);
            linear = {min(linear.launches, since.launches), min(linear.waits, since.waits)};
            return true;
        });
        return Costs{linear, cost_since(first, simulation.statistics().newton_iterations)};
    };
    const Costs few = costs_of(2, 9), many = costs_of(6, 97);
    CHECK(many.linear.launches == few.linear.launches);
    CHECK(many.linear.waits == 0);
    CHECK(few.linear.waits == 0);
    // The sums of contact go through one more level, and the numbers of iterations may differ a little.
    CHECK(many.newton.launches <= 1.1 * few.newton.launches);
    CHECK(many.newton.waits <= 1.1 * few.newton.waits);
}

TEST_CASE("explicit steps, and bodies that are solved alone, share their launches and waits too", "[device]") {
    const auto [integrator, height, end] = GENERATE(
        table<Integrator, double, double>({{Integrator::explicit_steps, 0, 0.006}, {Integrator::bdf2, 0.1, 0.04}}));
    const Cost few = cost_of(pile_scene(2, integrator, height), end);
    const Cost many = cost_of(pile_scene(3, integrator, height), end);
    CHECK(many.launches <= 1.1 * few.launches);
    CHECK(many.waits <= 1.1 * few.waits);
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
