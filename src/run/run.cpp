#include "pliant/run.h"

#include "pliant/error.h"
#include "run/checkpoint.h"
#include "run/folder.h"
#include "run/frame_writer.h"
#include "run/report.h"
#include "run/summary_file.h"
#include "run/timer.h"

namespace pl {
namespace {

namespace fs = std::filesystem;

/// Of the time of a run, checkpoints that are not owed may take this share.
constexpr double checkpoint_share = 0.04;
/// One that is not with a frame comes no sooner than this after the last.
constexpr double least_checkpoint_seconds = 30;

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

/// The frame loop.
class Job {
public:
    /// If it is to resume, it reads the checkpoint. Throws InputError.
    Job(const Scene& scene, const RunDef& def, Simulation& simulation, Summary& summary)
        : scene_(&scene), def_(&def), simulation_(&simulation), summary_(&summary),
          restart_points_(simulation, [this] { at_restart_point(); }), checkpoint_(def.folder, scene, restart_points_) {
        if (const auto place = def.resume ? checkpoint_.load() : std::nullopt) {
            place_ = *place;
            summary.frames = place->frames;
            summary.time = place->time;
            summary.resumed_at = simulation.time();
            attempt_to_reopen();
        }
    }

    void run() {
        std::error_code absent; // If this run is killed, these must not be left to speak for it.
        fs::remove(def_->folder / "summary.json", absent);
        fs::remove(def_->folder / "report.html", absent);
        if (!summary_->resumed_at) {
            checkpoint_.remove();
            fs::remove(def_->folder / "history.csv", absent);
            fs::remove(def_->folder / "contacts.csv", absent);
        }
        if (!writer_) {
            open_writer();
        }
        if (place_.frames == 0) {
            write_frame();
        }
        while (!finished() && !stopped_) {
            const double until = time_of_frame(scene_->def().time, place_.frames);
            advance_to(until);
            if (simulation_->time() == until && !stopped_) {
                write_frame();
                keep_going();
            }
        }
        summary_->status = finished() ? Summary::Status::finished : Summary::Status::interrupted;
    }

    void finish_writing() {
        if (writer_) {
            writer_->finish();
        }
    }

    void pass_on_warnings() {
        for (const std::string& warning : std::span(simulation_->warnings()).subspan(summary_->warnings.size())) {
            summary_->warnings.push_back(warning);
            if (def_->on_warning) {
                def_->on_warning(warning);
            }
        }
    }

private:
    bool finished() const { return place_.frames > scene_->def().time.frames; }

    void open_writer() { writer_ = std::make_unique<FrameWriter>(def_->folder, *scene_, *summary_); }

    /// Frames that are missing are bad input. A disk that is full is a failure, which `run` will meet again.
    void attempt_to_reopen() {
        try {
            open_writer();
        } catch (const OutputError&) {
            writer_.reset();
        }
    }

    void advance_to(double time) {
        const double idle = summary_->seconds.write + summary_->checkpoint_seconds;
        const Timer timer(summary_->seconds.simulate);
        simulation_->advance_to(time, [this] { return keep_going(); });
        summary_->seconds.simulate -= summary_->seconds.write + summary_->checkpoint_seconds - idle;
    }

    void write_frame() {
        writer_->write(*simulation_);
        place_ = {place_.frames + 1, simulation_->time()};
        restart_points_.mark();
        pass_on_warnings();
    }

    /// A run that is asked to stop goes on to the next restart point, unless it holds the last.
    bool keep_going() {
        const Statistics now = simulation_->statistics();
        const Progress progress{simulation_->time(), place_.frames - 1, now.steps, now.particles};
        wanted_ = wanted_ && (!def_->on_progress || def_->on_progress(progress));
        if (!wanted_ && !stopped_) {
            stopped_ = !def_->checkpoints || restart_points_.are_far_apart();
            if (def_->checkpoints && stopped_) {
                save([&] { checkpoint_.save_held(); });
            }
        }
        return !stopped_;
    }

    void at_restart_point() {
        if (!def_->checkpoints || stopped_) {
            return;
        }
        const bool with_frame = place_.time == simulation_->time();
        const bool owed = !wanted_ || (with_frame && (place_.frames == 2 || finished()));
        const bool affordable = summary_->checkpoint_seconds + last_cost_ < checkpoint_share * running_.seconds();
        const bool due = with_frame ? place_.frames > 1 : since_saving_.seconds() > least_checkpoint_seconds;
        if (owed || (due && affordable)) {
            save([&] { checkpoint_.save(place_); });
            stopped_ = !wanted_;
        }
        if (restart_points_.are_far_apart() && !finished()) {
            const Timer timer(summary_->checkpoint_seconds);
            checkpoint_.hold(place_);
        }
    }

    /// The frames that a checkpoint counts must be there before it is.
    void save(FunctionRef<void()> write) {
        const Stopwatch watch;
        const double waited = summary_->seconds.write;
        finish_writing();
        summary_->seconds.write = waited;
        write();
        last_cost_ = watch.seconds();
        summary_->checkpoint_seconds += last_cost_;
        since_saving_ = {};
    }

    const Scene* scene_;
    const RunDef* def_;
    Simulation* simulation_;
    Summary* summary_;
    RestartPoints restart_points_;
    Checkpoint checkpoint_;
    std::unique_ptr<FrameWriter> writer_;
    Checkpoint::Place place_;
    bool wanted_ = true, stopped_ = false;
    Stopwatch running_, since_saving_;
    double last_cost_ = 0;
};

Summary simulate(const Scene& scene, const RunDef& def, Simulation simulation, const Stopwatch& setup) {
    Summary summary;
    Job job(scene, def, simulation, summary);
    summary.seconds.setup = setup.seconds();
    summary.device = simulation.device();
    summary.statistics = simulation.statistics();
    job.pass_on_warnings();
    if (def.on_start) {
        def.on_start(simulation);
    }

    attempt(summary, [&] { job.run(); });
    attempt(summary, [&] { job.finish_writing(); });
    job.pass_on_warnings();
    summary.statistics = simulation.statistics();
    return summary;
}

} // namespace

Simulation check(const Scene& scene, const RunDef& def) {
    check_folder(def.folder);
    return Simulation(scene, def.device);
}

Summary run(const Scene& scene, const RunDef& def) {
    const Stopwatch setup;
    Simulation simulation = check(scene, def);
    const FolderLock lock(def.folder);
    Summary summary = simulate(scene, def, std::move(simulation), setup); // The pictures then have its memory.
    attempt(summary, [&] { write_summary(summary, def.folder / "summary.json"); });
    try {
        write_report(scene, summary, def.folder);
    } catch (const std::exception& error) { // The results are no less whole for that.
        summary.warnings.push_back(std::string("there is no report.html: ") + error.what());
        if (def.on_warning) {
            def.on_warning(summary.warnings.back());
        }
    }
    return summary;
}

} // namespace pl
