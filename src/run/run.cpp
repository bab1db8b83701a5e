#include "pliant/run.h"

#include "io/disk.h"
#include "io/history.h"
#include "pliant/error.h"
#include "run/earlier_results.h"
#include "run/folder.h"
#include "run/frame_loop.h"
#include "run/report.h"
#include "run/summary_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl {
namespace {

/// Whether the folder has a run that failed or was killed before its first frame after time 0. That is not worth the
/// results in previous/, which it would replace.
bool has_only_a_start(const std::filesystem::path& folder) {
    int lines = 0;
    read_lines_while(folder / "history.csv", [&](std::string_view /*line*/) { return ++lines <= 2; });
    return lines == 2 && !is_there(folder / checkpoint_name) && !is_there(folder / journal_name);
}

/// Throws InputError if the run cannot go on from what is in its folder, or would destroy some of it.
EarlierResults inspect_folder(const Scene& scene, const RunDef& def, const Checkpoint& checkpoint) {
    const auto& stored = checkpoint.stored();
    if (stored) {
        require_whole_frames(def.folder, scene, *stored);
    }
    const bool deletes = def.overwrite || has_only_a_start(def.folder);
    return {def.folder,
            Job::run,
            scene,
            {.resumes = stored.has_value(), .overwrite = deletes, .asks_to_resume = def.resume}};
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
    bool started = true; ///< Whether `on_start` returned, and the folder was cleared.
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
    summary.peaks = read_peaks(def.folder / "history.csv", scene.body_names(), summary.frames);
    for (const TimedPeak& between : simulation.past_peak_stresses()) {
        const auto own = std::ranges::find(summary.peaks, between.body, &TimedPeak::body);
        if (own != summary.peaks.end() && between.peak.von_mises > own->peak.von_mises) {
            *own = between;
        }
    }
    return {summary, gpu_failed};
}

void warn(Summary& summary, const RunDef& def, const std::string& warning) {
    summary.warnings.push_back(warning);
    if (def.on_warning) {
        def.on_warning(warning);
    }
}

/// After a GPU that pliant chose has failed: from the last checkpoint, or else from the start.
Summary finish_on_cpu(const Scene& scene, const RunDef& def, const Outcome& on_gpu) {
    Summary failed = on_gpu.summary;
    const std::set<std::string> given(failed.warnings.begin(), failed.warnings.end());
    warn(failed, def, fmt::format("the run goes on with the CPU, since the GPU failed: {}", failed.error));
    RunDef again = def;
    again.overwrite = def.overwrite || on_gpu.started; // Until the start, the folder has the earlier results.
    again.on_start = on_gpu.started ? nullptr : def.on_start;
    again.on_warning = [&](const std::string& warning) {
        if (def.on_warning && !given.contains(warning)) {
            def.on_warning(warning);
        }
    };
    Device cpu = def.device;
    cpu.automatic = false;
    cpu.reason = "the GPU failed";
    const Stopwatch setup;
    failed.status = Summary::Status::interrupted; // So that an error on the CPU is the one recorded.
    attempt(failed, [&] {
        Checkpoint checkpoint(def.folder, scene, def.resume || on_gpu.started);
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
    Outcome outcome;
    try { // The simulation ends with this call, so the report's pictures have its memory.
        outcome = simulate(scene, def, checkpoint, std::move(simulation), setup);
    } catch (const DeviceError& error) { // While the checkpoint was loaded, or in `on_start`.
        if (!def.device.automatic) {
            throw;
        }
        outcome.summary.error = error.what();
        outcome.gpu_failed = true;
        outcome.started = false;
    }
    Summary summary = outcome.gpu_failed && def.device.automatic ? finish_on_cpu(scene, def, outcome) : outcome.summary;
    attempt(summary, [&] { write_summary(summary, def.folder / "summary.json"); });
    try {
        write_report(scene, summary, def.folder);
    } catch (const std::exception& error) { // The results are whole without it.
        warn(summary, def, std::string("there is no report.html: ") + error.what());
    }
    return summary;
}

} // namespace pl
