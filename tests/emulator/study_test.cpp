// The runs of a study on a GPU, where they share their launches.
#include "fem/solids.h"
#include "pliant/error.h"
#include "pliant/run_study.h"

#include <emulator.h>

using namespace pl;

namespace {

/// Two blocks slide on a floor, beside a rigid ball if the steps are implicit.
Scene sliding_scene(double young, double friction, Integrator integrator) {
    const bool is_explicit = integrator == Integrator::explicit_steps;
    Scene scene({.time = {.end = is_explicit ? 0.002 : 0.01, .frames = 1, .step = is_explicit ? 5e-4 : 5e-3},
                 .gravity = {1, -g, 0},
                 .fem = {integrator}});
    for (const double z : {0.0, 0.2}) {
        scene.add_solid({.name = z == 0 ? "block" : "other",
                         .shape = Box{{0, 0, z}, {0.1, 0.05, z + 0.05}},
                         .material = NeoHookean{.density = 1000, .young = young, .poisson = 0.3},
                         .velocity = {0.1, 0, 0},
                         .order = 1,
                         .element_size = 0.05});
    }
    if (!is_explicit) {
        scene.add_rigid({.name = "ball", .shapes = {Sphere{{0, 0.02, 0.4}, 0.02}}, .density = 1000});
    }
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = friction});
    return scene;
}

Study sliding_study(int samples, Integrator integrator = Integrator::bdf2) {
    Study study{.inputs = {{"young", Uniform{2e4, 2e5}}, {"friction", Uniform{0.1, 0.5}}},
                .outputs = {{"drag", "floor.force.x"}, {"energy", "block.strain_energy"}},
                .make_scene = [=](const Sample& sample) {
                    return sliding_scene(sample.values[0], sample.values[1], integrator);
                }};
    study.samples = samples;
    study.replicates = 1;
    return study;
}

/// A block of particles lands on a floor, under a lid of particles or of elements. The runs differ in their numbers of
/// bins, and of time steps.
Study landing_study(int samples, bool has_solid) {
    const auto make_scene = [=](const Sample& sample) {
        const double young = sample.values[0], width = sample.values[1];
        const NeoHookean elastic{.density = 1000, .young = young, .poisson = 0.3};
        Scene scene({.time = {.end = 0.01, .frames = 2},
                     .gravity = {0, -g, 0},
                     .mpm = {.cell = 0.01},
                     .fem = {Integrator::explicit_steps}});
        scene.add_particles(
            {.name = "block", .shape = Box{{}, {width, 0.02, 0.02}}, .material = elastic, .velocity = {0.1, -0.2, 0}});
        if (has_solid) {
            scene.add_solid({.name = "lid",
                             .shape = Box{{0, 0.02, 0}, {0.02, 0.04, 0.02}},
                             .material = elastic,
                             .velocity = {0, -0.5, 0},
                             .order = 1,
                             .element_size = 0.02});
        } else {
            scene.add_particles({.name = "lid",
                                 .shape = Box{{0, 0.02, 0}, {0.02, 0.04, 0.02}},
                                 .material = elastic,
                                 .velocity = {0, -0.5, 0}});
        }
        scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.3});
        return scene;
    };
    Study study{.inputs = {{"young", Uniform{5e4, 1e5}}, {"width", Uniform{0.02, 0.05}}},
                .outputs = {{"load", "floor.force.y"}, {"energy", "lid.strain_energy"}},
                .make_scene = make_scene};
    study.samples = samples;
    study.replicates = 1;
    return study;
}

struct Outcome {
    StudyResult result;
    std::string samples;
    std::size_t launches, waits; ///< Copies and fills count as launches.
};

Outcome outcome_of(const Study& study) {
    const TemporaryFolder folder;
    emulator::Counts before;
    const StudyResult result =
        run_study(study, {.folder = folder.path(), .device = Device::cuda(1), .on_start = [&](const StudyStart&) {
                              before = emulator::counts();
                          }});
    const emulator::Counts after = emulator::counts();
    return {result, folder.read("samples.csv"),
            after.launches + after.copies + after.fills - before.launches - before.copies - before.fills,
            after.waits - before.waits};
}

/// With so little memory free, the runs go one at a time.
Outcome outcome_in_turns(const Study& study) {
    const std::size_t each = Simulation(study.make_scene(sample_of(study, 0)), Device::cpu(1)).statistics().memory;
    emulator::faults().free_memory = 3 * each;
    Outcome outcome = outcome_of(study);
    emulator::faults() = {};
    return outcome;
}

} // namespace

TEST_CASE("a study's runs share their launches, and each gives what it gives alone", "[device]") {
    // Implicit runs differ in their numbers of iterations, and are then at different kernels.
    const auto [integrator, saving] =
        GENERATE(table<Integrator, std::size_t>({{Integrator::bdf2, 2}, {Integrator::explicit_steps, 5}}));
    const Study study = sliding_study(8, integrator);
    const Outcome together = outcome_of(study), alone = outcome_in_turns(study);
    CHECK(together.result.progress.failed == 0);
    CHECK(together.samples == alone.samples);
    CHECK(together.launches <= alone.launches / saving);
    CHECK(together.waits <= alone.waits / 6);
}

TEST_CASE("runs of particles share their launches too, and each gives what it gives alone", "[device]") {
    const Study study = landing_study(8, GENERATE(false, true));
    const Outcome together = outcome_of(study), alone = outcome_in_turns(study);
    CHECK(together.result.progress.failed == 0);
    CHECK(together.samples == alone.samples);
    CHECK(together.launches <= alone.launches / 2);
    CHECK(together.waits <= alone.waits / 6);
}

TEST_CASE("runs of particles that take the same steps launch no more for being many", "[device]") {
    Study study = landing_study(2, GENERATE(false, true));
    study.inputs = {{"young", Uniform{70'000, 70'001}}, {"width", Uniform{0.03, 0.0300001}}};
    const Outcome few = outcome_of(study);
    study.samples = 4;
    CHECK(outcome_of(study).launches == few.launches);
}

TEST_CASE("a run that fails on a GPU does not stop those beside it", "[device]") {
    Study study = sliding_study(4);
    study.make_scene = [](const Sample& sample) {
        Scene scene = sliding_scene(sample.values[0], sample.values[1], Integrator::explicit_steps);
        if (sample.values[1] < 0.2) {
            throw InputError("friction", "it is too low");
        }
        if (sample.values[1] > 0.4) { // It is turned inside out.
            constrain(scene, "x_min");
            constrain(scene, "x_max", "xyz", {.translate = ramp(Vec3{-1, 0, 0}, 0.002)});
        }
        return scene;
    };
    const Outcome together = outcome_of(study);
    CHECK((together.result.progress.finished == 4 && together.result.progress.failed == 2));
    CHECK(together.samples == outcome_in_turns(study).samples);
}
