// What a step may cost a GPU in launches, and in waits of the host. docs/performance.md has the same table.
#include "fem/solids.h"
#include "mpm/particles/particles.h"
#include "pliant/field/field.h"

#include <emulator.h>

using namespace pl;

namespace {

struct Cost {
    double launches, waits;
    double copies = 0, fills = 0, downloaded = 0, allocations = 0; ///< The last has the frees too.
};

/// For each of `done` pieces of work.
Cost cost_since(const emulator::Counts& before, std::int64_t done) {
    using emulator::Counts;
    const auto each = [&](std::size_t Counts::* count) {
        return static_cast<double>(emulator::counts().*count - before.*count) / static_cast<double>(done);
    };
    return {each(&Counts::launches), each(&Counts::waits),      each(&Counts::copies),
            each(&Counts::fills),    each(&Counts::downloaded), each(&Counts::allocations) + each(&Counts::frees)};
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

/// For each of what `count` counts in `steps` time steps, which follow `skipped` others. Buffers grow in those.
Cost cost_of_later_steps(const Scene& scene, std::int64_t skipped, std::int64_t steps,
                         std::int64_t Statistics::* count) {
    Simulation simulation(scene, Device::cuda());
    std::optional<std::pair<Statistics, emulator::Counts>> first;
    std::optional<Cost> cost;
    simulation.advance_to(1, [&] {
        const Statistics now = simulation.statistics();
        if (!first && now.steps >= skipped) {
            first = {now, emulator::counts()};
        } else if (first && !cost && now.steps >= first->first.steps + steps) {
            cost = cost_since(first->second, now.*count - first->first.*count);
        }
        return !cost;
    });
    REQUIRE(cost.has_value());
    return cost.value_or(Cost{});
}

Scene scene_with_floor(Integrator integrator, std::optional<double> step) {
    Scene scene({.time = {.step = step},
                 .gravity = {0, -g, 0},
                 .mpm = {.cell = 0.01},
                 .contact = {.friction = 0.3},
                 .fem = {integrator}});
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.3});
    return scene;
}

/// A cube of side 0.04, on the floor or on `level` others.
Box stacked(int level, double x = 0) {
    return {{x, 0.04 * level, 0}, {x + 0.04, 0.04 * (level + 1), 0.04}};
}

BodyId add_solid_cube(Scene& scene, const Box& cube, double element_size = 0.02) {
    return scene.add_solid({.name = "solid" + std::to_string(scene.bodies().size()),
                            .shape = cube,
                            .material = jelly,
                            .order = 1,
                            .element_size = element_size});
}

BodyId add_rigid_cube(Scene& scene, const Box& cube) {
    return scene.add_rigid(
        {.name = "rigid" + std::to_string(scene.bodies().size()), .shapes = {cube}, .density = 1000});
}

/// Each has bodies that rest on each other and on a floor.
Scene contact_scene(std::string_view kind) {
    const bool is_explicit = kind.starts_with("explicit");
    Scene scene = scene_with_floor(is_explicit ? Integrator::explicit_steps : Integrator::bdf2,
                                   is_explicit || kind.ends_with("particles") ? std::nullopt : std::optional(0.01));
    if (kind.ends_with("solids")) {
        add_solid_cube(scene, stacked(0));
        add_solid_cube(scene, stacked(1, 0.005));
    } else if (kind == "rigid bodies") {
        for (int k = 0; k < 32; ++k) {
            add_rigid_cube(scene, stacked(k % 2, 0.05 * (k - k % 2) + 0.005 * (k % 2)));
        }
    } else if (kind == "joints and ties") {
        const BodyId base = add_rigid_cube(scene, stacked(0)), arm = add_rigid_cube(scene, stacked(1, 0.05));
        scene.add_joint({.name = "hinge",
                         .type = JointType::hinge,
                         .body = arm,
                         .other = base,
                         .point = Vec3{0.045, 0.04, 0},
                         .axis = Vec3{0, 0, 1},
                         .drive = Drive{Drive::Kind::velocity, 1.0}});
        scene.add_tie({.name = "glue", .body = add_solid_cube(scene, stacked(1)), .other = base});
    } else {
        if (kind == "particles") {
            scene.add_particles({.name = "below", .shape = stacked(0), .material = jelly});
        } else {
            add_solid_cube(scene, stacked(0));
        }
        scene.add_particles({.name = "above", .shape = stacked(1), .material = jelly});
    }
    return scene;
}

} // namespace

TEST_CASE("with contact, a time step of each kind of body allocates nothing, and keeps to its budget", "[device]") {
    constexpr auto step = &Statistics::steps, newton = &Statistics::newton_iterations;
    const auto [kind, skipped, steps, count, budget] =
        GENERATE_COPY(table<std::string, int, int, std::int64_t Statistics::*, Cost>({
            {"implicit solids", 8, 4, newton, {480, 33, 135, 26}},
            {"explicit solids", 40, 40, step, {110, 16, 44, 4}},
            {"rigid bodies", 6, 6, newton, {240, 30, 43, 18}},
            {"joints and ties", 8, 8, newton, {320, 45, 125, 19}},
            {"particles", 64, 64, step, {13, 0.05, 0.05, 0}},
            {"explicit solid under particles", 64, 32, step, {105, 13, 26, 3}},
            {"implicit solid under particles", 32, 32, step, {290, 70, 160, 25}},
        }));
    const Cost cost = cost_of_later_steps(contact_scene(kind), skipped, steps, count);
    CAPTURE(kind);
    CHECK(cost.allocations == 0);
    CHECK(cost.launches <= budget.launches);
    CHECK(cost.waits <= budget.waits);
    CHECK(cost.copies <= budget.copies);
    CHECK(cost.fills <= budget.fills);
}

TEST_CASE("what a step with contact downloads does not grow with the pairs", "[device]") {
    const auto downloaded_for = [](double width) {
        Scene scene = scene_with_floor(Integrator::explicit_steps, {});
        add_solid_cube(scene, {{0, 0, 0}, {width, 0.02, width}});
        return cost_of_later_steps(scene, 1, 40, &Statistics::steps).downloaded; // The tree is rebuilt in these.
    };
    CHECK(downloaded_for(0.4) <= 1.1 * downloaded_for(0.2));
}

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
    CHECK(iteration.launches <= 30);
    CHECK(iteration.waits <= 2.5);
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
