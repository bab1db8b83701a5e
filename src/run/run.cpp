#include "pliant/run.h"

#include "pliant/error.h"
#include "pliant/files.h"
#include "run/summary_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <future>

namespace pl {
namespace {

namespace fs = std::filesystem;

/// Adds its own lifetime to a count of seconds.
class Timer {
public:
    explicit Timer(double& seconds) : seconds_(&seconds) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { *seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    double* seconds_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Writes each frame on another thread, while the next is simulated.
class FrameWriter {
public:
    FrameWriter(const fs::path& folder, Summary& summary)
        : series_(folder), history_(folder / "history.csv"), contacts_(folder / "contacts.csv"), summary_(&summary) {}

    void write(const Simulation& simulation) {
        finish(); // Before the next snapshot is taken, so that there are never two.
        const Timer timer(summary_->seconds.write);
        pending_ = std::async(std::launch::async, [this, snapshot = simulation.snapshot()] {
            series_.write(snapshot);
            history_.write(snapshot);
            if (snapshot.bodies.size() > 1) {
                contacts_.write(snapshot);
            }
            return snapshot.time;
        });
    }

    void finish() {
        if (pending_.valid()) {
            const Timer timer(summary_->seconds.write);
            summary_->time = pending_.get();
            ++summary_->frames;
        }
    }

private:
    VtkSeries series_;
    History history_;
    ContactHistory contacts_;
    Summary* summary_;
    std::future<double> pending_; // Last, so that it is waited for before the rest is destroyed.
};

void check_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder, ignored);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }
    if (!fs::is_directory(existing, ignored) || access(existing.c_str(), W_OK | X_OK) != 0) {
        throw InputError(
            "",
            fmt::format("results cannot go here, because \"{}\" is not a folder that can be written; choose another",
                        existing.string()),
            folder.empty() ? "\"\"" : folder.string());
    }
}

/// Returns whether it reached the end.
bool run_frames(Simulation& simulation, const TimeDef& time, const RunDef& def, FrameWriter& writer, Summary& summary) {
    int finished = 0;
    bool wanted = true;
    const auto report = [&] {
        const Statistics now = simulation.statistics();
        wanted =
            wanted && (!def.on_progress || def.on_progress({simulation.time(), finished, now.steps, now.particles}));
        return wanted;
    };
    writer.write(simulation);
    while (finished < time.frames && wanted) {
        const int frame = finished + 1;
        const double until = frame == time.frames ? time.end : time.end * frame / time.frames;
        {
            const Timer timer(summary.seconds.simulate);
            simulation.advance_to(until, report);
        }
        if (simulation.time() == until) {
            writer.write(simulation);
            finished = frame;
            report();
        }
    }
    return finished == time.frames;
}

/// Runs `work`, and records in the summary the first thing that goes wrong.
template <class Work>
void attempt(Summary& summary, const Work& work) {
    const auto fail = [&](const char* why) {
        if (summary.status != Summary::Status::failed) {
            summary.status = Summary::Status::failed;
            summary.error = why;
        }
    };
    try {
        work();
    } catch (const Error& error) {
        fail(error.what());
    } catch (const std::bad_alloc&) {
        fail(summary.statistics.particles > 0 ? "memory ran out as the material spread; use a larger mpm.cell"
                                              : "memory ran out; use fewer elements");
    }
}

} // namespace

Simulation check(const Scene& scene, const RunDef& def) {
    check_folder(def.folder);
    return Simulation(scene, def.device);
}

Summary run(const Scene& scene, const RunDef& def) {
    Summary summary;
    Simulation simulation = [&] {
        const Timer timer(summary.seconds.setup);
        return check(scene, def);
    }();
    summary.device = simulation.device();
    summary.statistics = simulation.statistics();
    if (def.on_start) {
        def.on_start(simulation);
    }

    const fs::path summary_file = def.folder / "summary.json";
    std::unique_ptr<FrameWriter> writer;
    attempt(summary, [&] {
        std::error_code absent; // If this run is killed, these must not be left to speak for it.
        fs::remove(summary_file, absent);
        fs::remove(def.folder / "history.csv", absent);
        fs::remove(def.folder / "contacts.csv", absent);
        writer = std::make_unique<FrameWriter>(def.folder, summary);
        if (!run_frames(simulation, scene.def().time, def, *writer, summary)) {
            summary.status = Summary::Status::interrupted;
        }
    });
    if (writer) {
        attempt(summary, [&] { writer->finish(); });
    }
    summary.statistics = simulation.statistics();
    summary.warnings = simulation.warnings();
    attempt(summary, [&] { write_summary(summary, summary_file); });
    return summary;
}

} // namespace pl
