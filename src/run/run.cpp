#include "pliant/run.h"

#include "io/disk.h"
#include "io/history.h"
#include "io/html/page.h"
#include "pliant/error.h"
#include "run/earlier_results.h"
#include "run/folder.h"
#include "run/frame_loop.h"
#include "run/report.h"
#include "run/summary_file.h"

#include <fmt/core.h>

#include <set>

namespace pl {
namespace {

ResultSet results_of(const Scene& scene) {
    const auto starts_as_checkpoint = [](std::string_view start) { return start.starts_with(checkpoint_signature); };
    const auto starts_as_summary = [](std::string_view start) { return starts_as_json_with(start, "backend"); };
    ResultSet set{"run",
                  {{checkpoint_name, starts_as_checkpoint},
                   {"summary.json", starts_as_summary},
                   {"report.html", html::starts_as_page},
                   {"history.csv", starts_as_history},
                   {"contacts.csv", starts_as_contact_history}},
                  scene.body_names()};
    std::ranges::transform(scene.colliders(), std::back_inserter(set.blocks), &ColliderDef::name);
    return set;
}

/// Throws InputError if the run cannot go on from what is in its folder, or would destroy some of it.
EarlierResults inspect_folder(const Scene& scene, const RunDef& def, const Checkpoint& checkpoint) {
    using enum EarlierResults::Treatment;
    const auto& stored = checkpoint.stored();
    if (stored) {
        require_whole_frames(def.folder, scene, stored->frames);
    }
    return {def.folder, results_of(scene),
            stored          ? resume
            : def.overwrite ? overwrite
                            : set_aside,
            scene.input_files()};
}

/// Runs `work`, and records in the summary the first thing that goes wrong. Returns false if that was the GPU.
template <class Work>
bool attempt(Summary& summary, const Work& work) {
    const auto fail = [&](const char* why) {
        if (summary.status != Summary::Status::failed) {
            summary.status = Summary::Status::failed;
            summary.error = why;
        }
    };
    try {
        work();
    } catch (const DeviceError& error) {
        fail(error.what());
        return false;
    } catch (const Error& error) {
        fail(error.what());
    } catch (const std::bad_alloc&) {
        fail(summary.statistics.particles > 0 ? "memory ran out as the material spread; use a larger mpm.cell"
                                              : "memory ran out; use fewer elements");
    }
    return true;
}

struct Outcome {
    Summary summary;
    bool gpu_failed = false;
};

/// The folder must be locked.
Outcome simulate(const Scene& scene, const RunDef& def, Checkpoint& checkpoint, Simulation simulation,
                 const Stopwatch& setup) {
    const EarlierResults earlier = inspect_folder(scene, def, checkpoint);
    Summary summary;
    FrameLoop loop(scene, def, simulation, checkpoint, summary);
    summary.seconds.setup = setup.seconds();
    summary.device = simulation.device();
    summary.statistics = simulation.statistics();
    loop.pass_on_warnings();
    if (def.on_start) {
        def.on_start(simulation);
    }
    if (const auto previous = earlier.clear(); previous && def.on_set_aside) {
        def.on_set_aside(*previous);
    }

    const bool gpu_failed = !attempt(summary, [&] { loop.run(); });
    attempt(summary, [&] { loop.finish_writing(); });
    loop.pass_on_warnings();
    summary.statistics = simulation.statistics();
    return {summary, gpu_failed};
}

void warn(Summary& summary, const RunDef& def, const std::string& warning) {
    summary.warnings.push_back(warning);
    if (def.on_warning) {
        def.on_warning(warning);
    }
}

/// After a GPU that pliant chose has failed: from the last checkpoint, or else from the start.
Summary finish_on_cpu(const Scene& scene, const RunDef& def, Summary failed) {
    const std::set<std::string> given(failed.warnings.begin(), failed.warnings.end());
    warn(failed, def, fmt::format("the run goes on with the CPU, since the GPU failed: {}", failed.error));
    RunDef again = def;
    again.overwrite = true;
    again.on_start = nullptr;
    again.on_warning = [&](const std::string& warning) {
        if (def.on_warning && !given.contains(warning)) {
            def.on_warning(warning);
        }
    };
    Device cpu = def.device;
    cpu.automatic = false;
    cpu.reason = "the GPU failed";
    const Stopwatch setup;
    attempt(failed, [&] {
        Checkpoint checkpoint(def.folder, scene, true);
        Summary summary = simulate(scene, again, checkpoint, Simulation(checkpoint.resumed(scene), cpu), setup).summary;
        summary.warnings.push_back(failed.warnings.back());
        failed = summary;
    });
    return failed;
}

} // namespace

Simulation check(const Scene& scene, const RunDef& def) {
    check_folder(def.folder);
    const Checkpoint checkpoint(def.folder, scene, def.resume);
    inspect_folder(scene, def, checkpoint);
    return Simulation(checkpoint.resumed(scene), def.device);
}

Summary run(const Scene& scene, const RunDef& def) {
    const Stopwatch setup;
    check_folder(def.folder);
    std::optional<FolderLock> lock;
    if (is_there(def.folder)) { // Otherwise nothing is made until the scene has passed its checks.
        lock.emplace(def.folder);
    }
    Checkpoint checkpoint(def.folder, scene, def.resume);
    Simulation simulation(checkpoint.resumed(scene), def.device);
    if (!lock) {
        lock.emplace(def.folder);
    }
    // The simulation ends with this call, so the report's pictures have its memory.
    Outcome outcome = simulate(scene, def, checkpoint, std::move(simulation), setup);
    Summary summary = outcome.gpu_failed && def.device.automatic ? finish_on_cpu(scene, def, std::move(outcome.summary))
                                                                 : std::move(outcome.summary);
    attempt(summary, [&] { write_summary(summary, def.folder / "summary.json"); });
    try {
        write_report(scene, summary, def.folder);
    } catch (const std::exception& error) { // The results are whole without it.
        warn(summary, def, std::string("there is no report.html: ") + error.what());
    }
    return summary;
}

} // namespace pl
