#include "run/frame_loop.h"

namespace pl {
namespace {

/// Checkpoints that could be left out may take this share of the time of a run.
constexpr double checkpoint_share = 0.04;
/// One that is not with a frame comes no sooner than this after the last.
constexpr double least_checkpoint_seconds = 30;

} // namespace

FrameLoop::FrameLoop(const Scene& scene, const RunDef& def, Simulation& simulation, Checkpoint& checkpoint,
                     Summary& summary)
    : scene_(&scene), def_(&def), simulation_(&simulation), checkpoint_(&checkpoint), summary_(&summary),
      restart_points_(simulation, [this] { at_restart_point(); }) {
    if (const auto& stored = checkpoint.stored()) {
        checkpoint.load(restart_points_);
        written_ = *stored;
        summary.frames = written_.frames;
        summary.time = written_.time;
        summary.resumed_at = simulation.time();
        try {
            open_writer(); // Rows that are missing are bad input, which must be found before the run starts.
        } catch (const OutputError&) {
            writer_.reset(); // A full disk is a failure of the run, and `run` will meet it again.
        }
    }
}

void FrameLoop::open_writer() {
    writer_ = std::make_unique<FrameWriter>(def_->folder, *scene_, *summary_);
}

void FrameLoop::run() {
    for (const char* name : {"summary.json", "report.html"}) { // If this run is killed, they would be out of date.
        std::error_code absent;
        std::filesystem::remove(def_->folder / name, absent);
    }
    if (!writer_) {
        open_writer();
    }
    if (written_.frames == 0) {
        write_frame();
    }
    while (!finished() && !stopped_) {
        const double until = time_of_frame(scene_->def().time, written_.frames);
        advance_to(until);
        if (simulation_->time() == until && !stopped_) {
            write_frame();
            keep_going();
        }
    }
    summary_->status = finished() ? Summary::Status::finished : Summary::Status::interrupted;
}

void FrameLoop::finish_writing() {
    if (writer_) {
        writer_->finish();
    }
}

void FrameLoop::pass_on_warnings() {
    for (const std::string& warning : std::span(simulation_->warnings()).subspan(summary_->warnings.size())) {
        summary_->warnings.push_back(warning);
        if (def_->on_warning) {
            def_->on_warning(warning);
        }
    }
}

void FrameLoop::advance_to(double time) {
    const double idle = summary_->seconds.write + summary_->checkpoint_seconds;
    const Timer timer(summary_->seconds.simulate);
    simulation_->advance_to(time, [this] { return keep_going(); });
    summary_->seconds.simulate -= summary_->seconds.write + summary_->checkpoint_seconds - idle;
}

void FrameLoop::write_frame() {
    writer_->write(*simulation_, written_);
    restart_points_.mark();
    pass_on_warnings();
}

/// A run that is asked to stop goes on to the next restart point, unless it holds the last one in memory.
bool FrameLoop::keep_going() {
    const Statistics now = simulation_->statistics();
    const Progress progress{simulation_->time(), written_.frames - 1, now.steps, now.particles};
    wanted_ = wanted_ && (!def_->on_progress || def_->on_progress(progress));
    if (!wanted_ && !stopped_) {
        stopped_ = !def_->checkpoints || restart_points_.are_far_apart();
        if (def_->checkpoints && stopped_) {
            save([&] { checkpoint_->write_from_memory([this] { writer_->flush(); }); });
        }
    }
    return !stopped_;
}

void FrameLoop::at_restart_point() {
    if (!def_->checkpoints || stopped_) {
        return;
    }
    const bool with_frame = written_.time == simulation_->time();
    const bool required = !wanted_ || (with_frame && (written_.frames == 2 || finished()));
    const bool affordable = summary_->checkpoint_seconds + last_cost_ < checkpoint_share * running_.seconds();
    const bool due = with_frame ? written_.frames > 1 : since_saving_.seconds() > least_checkpoint_seconds;
    if (required || (due && affordable)) {
        save([&] { checkpoint_->save(restart_points_, written_, [this] { writer_->flush(); }); });
        stopped_ = !wanted_;
    }
    if (restart_points_.are_far_apart() && !finished()) {
        const Timer timer(summary_->checkpoint_seconds);
        checkpoint_->save_in_memory(restart_points_, written_);
    }
}

/// The frames that a checkpoint counts must be written before it is.
void FrameLoop::save(FunctionRef<void()> write) {
    const Stopwatch watch;
    const double waited = summary_->seconds.write;
    writer_->finish();
    summary_->seconds.write = waited;
    write();
    last_cost_ = watch.seconds();
    summary_->checkpoint_seconds += last_cost_;
    since_saving_ = {};
}

} // namespace pl
