// The automatic choice of a device, against a mock runtime that can be made to fail.
#include "exec/cpu/processor.h"
#include "fem/solids.h"
#include "pliant/exec/cuda/launch.cuh"
#include "pliant/run.h"
#include "pliant/run_study.h"
#include "sim/device_choice.h"
#include "sim/gpu_self_check.h"

#include <emulator.h>

#include <cstdlib>

using namespace pl;

namespace {

/// A runtime with no faults, and a user with an empty cache.
struct FreshMachine {
    FreshMachine() { setenv("XDG_CACHE_HOME", cache.path().c_str(), 1); }
    FreshMachine(const FreshMachine&) = delete;
    FreshMachine& operator=(const FreshMachine&) = delete;
    ~FreshMachine() { faults = {}; }

    TemporaryFolder cache;
    emulator::Faults& faults = emulator::faults();
};

/// It has 8 particles in each cell.
Scene cube_scene(int cells_on_edge, double end = 1e-4) {
    return block_scene({.time = {.end = end}, .gravity = Vec3{0, -g, 0}},
                       {.shape = Box{{}, splat(0.01 * cells_on_edge)}});
}

constexpr int large = 30, almost_large = 29; // 216,000 and 195,112 particles

/// It has 3 (2 n + 1)^3 degrees of freedom.
Scene solid_cube_scene(int elements_on_edge) {
    Scene scene({.time = {.end = 1e-4}});
    scene.add_solid(
        {.name = "block", .shape = Box{{}, splat(1.0 * elements_on_edge)}, .material = rubber, .element_size = 1});
    return scene;
}

/// Nothing is set up.
Device choice_for(const Scene& scene, std::size_t runs = 1) {
    Device chosen;
    set_up_on_device(scene, Device::best(1), [&](const Device& device) { chosen = device; }, runs);
    return chosen;
}

bool runs_self_check() {
    const std::size_t before = emulator::counts().launches;
    require_working_gpu(0, SelfCheck::particles);
    return emulator::counts().launches > before;
}

} // namespace

TEST_CASE("the estimate of particles is near their number", "[choice]") {
    Scene scene({.mpm = {.cell = GENERATE(std::optional<double>{}, std::optional{0.01})}});
    scene.add_particles({.name = "ball", .shape = Sphere{{0, 0, 0}, 0.08}, .material = jelly, .particles_per_cell = 3});
    scene.add_particles({.name = "mirrored",
                         .shape = {box_soup({{1, 0, 0}, {1.1, 0.1, 0.1}}).mesh(), {.scale = {-2, 1, 1}}},
                         .material = jelly});
    const auto count = static_cast<double>(Simulation(scene, Device::cpu()).statistics().particles);
    CHECK_WITHIN(estimate_particles(scene).count, count, 0.02);
}

TEST_CASE("the estimate of time steps is near their number", "[choice]") {
    const Scene scene = cube_scene(2, 0.05);
    Simulation simulation(scene, Device::cpu(1));
    simulation.advance_to(0.05);
    CHECK_WITHIN(estimate_particles(scene).steps, static_cast<double>(simulation.statistics().steps), 0.25);
}

TEST_CASE("the estimate of degrees of freedom is near their number", "[choice]") {
    const Shape shape = GENERATE(Shape{Box{{}, {1, 1, 2}}}, Shape{Sphere{{}, 0.8}});
    Scene scene({.contact = {.enabled = false}, .fem = {Integrator::explicit_steps}});
    scene.add_solid({.name = "body", .shape = shape, .material = rubber, .order = GENERATE(1, 2), .element_size = 0.1});
    const auto nodes = static_cast<double>(Simulation(scene, Device::cpu(1)).statistics().nodes);
    CHECK_WITHIN(estimate_unknowns(scene.solids()[0]), 3 * nodes, 0.3);
}

TEST_CASE("poured particles count by their mean number", "[choice]") {
    Scene scene({.time = {.end = 0.04}, .mpm = {.cell = 0.01}});
    scene.add_emitter(
        {.name = "tap", .material = water, .radius = 0.03, .velocity = {2, 0, 0}, .start = 0.01, .stop = 0.03});
    Simulation simulation(scene, Device::cpu());
    simulation.advance_to(0.04);
    CHECK_WITHIN(estimate_particles(scene).count, 0.5 * static_cast<double>(simulation.statistics().particles), 0.05);
}

TEST_CASE("a GPU takes fewer runs at once if they pour more, even into a sink", "[choice]") {
    const auto runs_at_once = [](double radius) {
        Scene scene({.time = {.end = 1}, .mpm = {.cell = 0.01}});
        scene.add_emitter({.name = "tap", .material = water, .radius = radius, .velocity = {2, 0, 0}});
        scene.add_sink({.name = "drain", .shape = Box{{1, -1, -1}, {2, 1, 1}}});
        const GpuSharing sharing = share_gpu(scene, 1024, 1);
        return sharing.threads * sharing.runs_each;
    };
    CHECK(runs_at_once(0.01) == 1024);
    CHECK(runs_at_once(0.2) == 6); // Each pours a mean of a million particles, and 6.4 million fill a GPU.
}

TEST_CASE_METHOD(FreshMachine, "small scenes and studies do not start the CUDA runtime", "[choice]") {
    const std::size_t before = emulator::counts().calls;
    const auto require_cpu = [](const Device& device, const char* reason) {
        CHECK(device.backend == Backend::cpu);
        CHECK(device.threads == 1);
        CHECK_THAT(device.reason, Mentions(reason));
    };
    require_cpu(Simulation(cube_scene(almost_large), Device::best(1)).device(), "too short");
    require_cpu(choice_for(cube_scene(13, 10)), "20000 particles");
    require_cpu(choice_for(solid_cube_scene(14)), "100000 degrees of freedom");
    require_cpu(choice_for(solid_cube_scene(7), 8), "in all the runs");
    require_cpu(choice_for(cube_scene(13), 16), "in all the runs");
    require_cpu(choice_for(solid_cube_scene(2), 100'000), "in all the runs");

    Scene mixed = cube_scene(large);
    mixed.add_solid({.name = "solid", .shape = Box{{1, 1, 1}, {2, 2, 2}}, .material = rubber, .element_size = 1});
    require_cpu(Simulation(mixed, Device::best(1)).device(), "finite elements");

    const Study study{.inputs = {{"unused", Uniform{0, 1}}},
                      .outputs = {{"height", "block.center.y"}},
                      .make_scene = [](const Sample&) { return cube_scene(8); }};
    const TemporaryFolder folder;
    Device of_study;
    run_study(study, {.folder = folder.path(),
                      .device = Device::best(1),
                      .on_start = [&](const StudyStart& start) { of_study = start.device; },
                      .on_progress = [](const StudyProgress&) { return false; }});
    require_cpu(of_study, "study");

    const auto executor = make_executor(Device::best());
    CHECK_THAT(message_of<DeviceError>([&] { stream_of(*executor); }), Mentions("Device::cuda()"));
    CHECK(emulator::counts().calls == before);
    CHECK(cache.files().empty());
}

TEST_CASE_METHOD(FreshMachine, "a large scene of particles goes to a GPU that works", "[choice]") {
    const Simulation simulation(cube_scene(large), Device::best(3));
    CHECK(simulation.device().backend == Backend::cuda);
    CHECK(simulation.device().threads == 3);
    CHECK_THAT(simulation.device().reason, Mentions("particles"));
    CHECK(simulation.executor().on_gpu());
    CHECK(simulation.warnings().empty());
    CHECK(cache.files().size() == 1);
    CHECK(Simulation(cube_scene(4), simulation.device()).executor().on_gpu());
}

TEST_CASE_METHOD(FreshMachine, "only a fast GPU takes a long run of few particles, large solids, and studies of them",
                 "[choice]") {
    for (const auto& [capability, backend] : {std::pair{90, Backend::cuda}, {86, Backend::cpu}}) {
        CAPTURE(capability);
        faults.capability = capability;
        for (const Device& device : {choice_for(cube_scene(14, 10)), choice_for(solid_cube_scene(17)),
                                     choice_for(solid_cube_scene(7), 64), choice_for(cube_scene(13), 64)}) {
            CAPTURE(device.reason);
            CHECK(device.backend == backend);
        }
        CHECK(choice_for(cube_scene(large)).backend == Backend::cuda);
    }
    CHECK(cache.files().size() == 4); // Particles and solids each have a self-check, and another for studies.
}

TEST_CASE_METHOD(FreshMachine, "a GPU that fails the self-check of solids is passed over", "[choice]") {
    faults.launches_left = 200;
    const Device device = choice_for(solid_cube_scene(17));
    CHECK(device.backend == Backend::cpu);
    CHECK_THAT(device.reason, Mentions("self-check"));
    CHECK(cache.files().empty());
}

TEST_CASE_METHOD(FreshMachine, "a study whose GPU fails goes on with the CPU, unless the GPU was asked for",
                 "[choice]") {
    const bool automatic = GENERATE(true, false);
    // Only the scene at the median is large, and it is never run.
    bool has_started = false;
    Study study{.inputs = {{"unused", Uniform{0, 1}}},
                .outputs = {{"height", "block.center.y"}},
                .make_scene = [&](const Sample&) { return cube_scene(has_started || !automatic ? 2 : 38); }};
    study.samples = 4;
    study.replicates = 1;
    const TemporaryFolder folder;
    const auto run_it = [&] {
        return run_study(study, {.folder = folder.path(),
                                 .device = automatic ? Device::best(1) : Device::cuda(1),
                                 .on_start = [&](const StudyStart& start) {
                                     CHECK(start.device.backend == Backend::cuda);
                                     has_started = true;
                                     faults.launches_left = 0;
                                 }});
    };
    if (automatic) {
        const StudyResult result = run_it();
        CHECK((result.progress.finished == 4 && result.progress.failed == 0));
        CHECK_THAT(folder.read("report.html"), Mentions("the CPU is used"));
    } else {
        CHECK_THROWS_AS(run_it(), DeviceError);
    }
}

TEST_CASE_METHOD(FreshMachine, "a GPU that fails is passed over, with the reason", "[choice]") {
    using Faults = emulator::Faults;
    const auto [broken, passes_check, cause] = GENERATE(table<Faults, bool, const char*>({
        {Faults{.no_kernel_image = true}, false, "no kernel image"},
        {Faults{.converts_wrongly = true}, false, "differs from the CPU's"},
        {Faults{.loses_additions = true}, false, "test scene"},
        {Faults{.launches_left = 200}, false, "launch failure"},
        {Faults{.largest_allocation = 0}, false, "out of memory"},
        {Faults{.free_memory = 10'000'000}, true, "the GPU has only"},
        {Faults{.largest_allocation = 10'000'000}, true, "out of memory"},
    }));
    CAPTURE(cause);
    faults = broken;
    Simulation simulation(cube_scene(large), Device::best(2));
    CHECK(simulation.device().backend == Backend::cpu);
    CHECK(simulation.device().threads == 2);
    CHECK_THAT(simulation.device().reason, Mentions(passes_check ? "could not set up" : "self-check"));
    REQUIRE(simulation.warnings().size() == 1);
    CHECK_THAT(simulation.warnings()[0], Mentions(cause));
    CHECK(cache.files().size() == (passes_check ? 1 : 0));
    simulation.advance_to(1e-4);
    CHECK_WITHIN(simulation.totals(first_body).momentum.y, -27 * g * 1e-4, 1e-4);
}

TEST_CASE_METHOD(FreshMachine, "with no GPU a large scene goes to the CPU, and that is no warning", "[choice]") {
    faults.no_device = true;
    const Simulation simulation(cube_scene(large));
    CHECK(simulation.device().backend == Backend::cpu);
    CHECK_THAT(simulation.device().reason, Mentions("no CUDA-capable device"));
    CHECK(simulation.warnings().empty());
}

TEST_CASE_METHOD(FreshMachine, "a GPU that is asked for is used for any scene, and never falls back", "[choice]") {
    const Device device = Simulation(cube_scene(4), Device::cuda()).device();
    CHECK(device.backend == Backend::cuda);
    CHECK(device.reason.empty());
    CHECK(device.threads == core_count()); // The sparse factor takes these.
    CHECK(cache.files().empty());

    faults = {.no_kernel_image = true};
    CHECK_THROWS_AS(Simulation(cube_scene(large), Device::cuda()), DeviceError);
    faults = {.free_memory = 10'000'000};
    CHECK_THAT(message_of([] { Simulation(cube_scene(large), Device::cuda()); }), Mentions("the GPU has only"));
    faults = {.no_device = true};
    CHECK_THROWS_AS(Device::cuda(), DeviceError);
}

TEST_CASE_METHOD(FreshMachine, "a run whose GPU fails goes on with the CPU, unless the GPU was asked for", "[choice]") {
    const bool automatic = GENERATE(true, false);
    const Scene scene = block_scene(
        {.time = {.end = 2e-4, .frames = 2}, .gravity = Vec3{0, -g, 0}, .output = {std::vector<std::string>{}}},
        {.shape = Box{{}, splat(0.01 * (automatic ? large : 4))}});
    const TemporaryFolder folder;
    const auto fail_after_first_frame = [&](const Progress& progress) {
        faults.launches_left = progress.frame < 1 ? faults.launches_left : 0;
        return true;
    };
    const Summary summary = run(scene, {.folder = folder.path(),
                                        .device = automatic ? Device::best(2) : Device::cuda(),
                                        .on_progress = fail_after_first_frame});
    if (!automatic) {
        CHECK(summary.status == Summary::Status::failed);
        CHECK_THAT(summary.error, Mentions("launch failure"));
        return;
    }
    REQUIRE(summary.status == Summary::Status::finished);
    CHECK(summary.device.backend == Backend::cpu);
    CHECK(summary.device.threads == 2);
    CHECK(summary.resumed_at == 1e-4);
    CHECK(summary.frames == 3);
    REQUIRE(summary.warnings.size() == 1);
    CHECK_THAT(summary.warnings[0], Mentions("launch failure"));
}

TEST_CASE_METHOD(FreshMachine, "a run whose GPU fails as its checkpoint is loaded resumes on the CPU", "[choice]") {
    const auto scene_until = [](int frames) {
        return block_scene({.time = {.end = 1e-4 * frames, .frames = frames}, .output = {std::vector<std::string>{}}},
                           {.shape = Box{{}, splat(0.01 * large)}});
    };
    const TemporaryFolder folder;
    run(scene_until(1), {.folder = folder.path(), .device = Device::cpu(2)});
    REQUIRE(runs_self_check());
    constexpr int plenty = 1'000'000;
    faults.launches_left = plenty;
    REQUIRE(Simulation(scene_until(2)).device().backend == Backend::cuda);
    faults.launches_left = plenty - faults.launches_left + 1; // The first launch after the set-up is the last.

    std::vector<Backend> started;
    const auto note = [&](const Simulation& simulation) { started.push_back(simulation.device().backend); };
    const Summary summary = run(scene_until(2), {.folder = folder.path(), .on_start = note, .resume = true});
    CHECK((summary.status == Summary::Status::finished && summary.resumed_at == 1e-4));
    CHECK(started == std::vector{Backend::cpu});
    CHECK_THAT(summary.warnings.at(0), Mentions("goes on with the CPU"));
}

TEST_CASE_METHOD(FreshMachine, "a run whose GPU fails as it starts still sets earlier results aside", "[choice]") {
    const TemporaryFolder folder;
    run(cube_scene(2), {.folder = folder.path(), .device = Device::cpu(1)});
    const std::string earlier = folder.read("history.csv");
    const auto fail_on_gpu = [&](const Simulation& simulation) {
        if (simulation.device().backend == Backend::cuda) {
            faults.launches_left = 0;
            simulation.snapshot();
        }
    };
    const Summary summary = run(cube_scene(large), {.folder = folder.path(), .on_start = fail_on_gpu});
    CHECK((summary.status == Summary::Status::finished && !summary.resumed_at));
    CHECK_THAT(summary.warnings.at(0), Mentions("goes on with the CPU"));
    CHECK(folder.read("previous/history.csv") == earlier);
}

TEST_CASE_METHOD(FreshMachine, "the self-check is run once for each card, driver and build", "[choice]") {
    CHECK(runs_self_check());
    CHECK_FALSE(runs_self_check());
    faults.driver_version += 10;
    CHECK(runs_self_check());
    const std::string record = cache.files().at(0);
    cache.write(record, replaced(cache.read(record), " bytes", "0 bytes")); // As another build would leave it.
    CHECK(runs_self_check());
    faults.card = 1;
    CHECK(runs_self_check());
    faults.card = 0;
    CHECK_FALSE(runs_self_check());
}

TEST_CASE_METHOD(FreshMachine, "a cache that cannot be written only means checking again", "[choice]") {
    cache.write("pliant", "a file, where the folder would be");
    CHECK(runs_self_check());
    CHECK(runs_self_check());
    CHECK(cache.read("pliant") == "a file, where the folder would be");
}
