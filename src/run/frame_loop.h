// Takes a simulation from frame to frame, and writes its frames and checkpoints.
#pragma once

#include "run/checkpoint.h"
#include "run/frame_writer.h"
#include "run/timer.h"

namespace pl {

class FrameLoop {
public:
    /// Loads the checkpoint, if one was opened. All the arguments must outlive it. Throws InputError.
    FrameLoop(const Scene& scene, const RunDef& def, Simulation& simulation, Checkpoint& checkpoint, Summary& summary);

    /// To the end, or until `on_progress` says to stop. Throws Error.
    void run();
    /// Waits for the last frame. Throws OutputError.
    void finish_writing();
    /// Gives the simulation's new warnings to the summary and to `on_warning`.
    void pass_on_warnings();

private:
    bool finished() const { return written_.frames > scene_->def().time.frames; }
    void open_writer();
    void advance_to(double time);
    void write_frame();
    bool keep_going();
    void at_restart_point();
    void save(FunctionRef<void()> write);

    const Scene* scene_;
    const RunDef* def_;
    Simulation* simulation_;
    Checkpoint* checkpoint_;
    Summary* summary_;
    RestartPoints restart_points_;
    std::unique_ptr<FrameWriter> writer_;
    FrameCount written_;
    bool wanted_ = true, stopped_ = false;
    Stopwatch running_, since_saving_;
    double last_cost_ = 0; ///< The seconds that the last checkpoint took.
};

} // namespace pl
