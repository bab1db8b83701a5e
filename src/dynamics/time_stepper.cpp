#include "dynamics/time_stepper.h"

namespace pl::dynamics {

void TimeStepper::advance_to(double time, FunctionRef<bool()> keep_going) {
    bool wanted = true;
    const auto still_wanted = [&] { return wanted = wanted && keep_going(); };
    while (time_ < time) {
        time_ = step_toward(key_times_.next_stop(time_, time), still_wanted);
        sample_forces();
        if (on_step_) {
            on_step_();
        }
        const WorkCounts now = work_counts();
        const WorkCounts since{now.steps - at_restart_point_.steps, 0,
                               now.linear_iterations - at_restart_point_.linear_iterations};
        if (on_restart_point_ && wanted && time_ < time && restart_point_due(since)) {
            on_restart_point_();
        }
        if (time_ < time && !still_wanted()) {
            break;
        }
    }
    synchronise();
}

WorkCounts TimeStepper::work_counts() const {
    WorkCounts counts = system_->work_counts();
    counts.steps = steps();
    return counts;
}

/// A node that lands gives up its momentum at once. So a force is taken over several explicit steps, and over no less
/// time than a wave needs to cross an element.
void TimeStepper::sample_forces() {
    if (!settings_.has_inertia() || steps() < sampled_steps_ + (settings_.is_explicit() ? 8 : 1) ||
        time_ < sampled_time_ + settings_.crossing_time) {
        return;
    }
    for (Subsystem* subsystem : system_->subsystems()) {
        subsystem->sample_forces(sampled_time_, time_);
    }
    for (Term* term : system_->terms()) {
        term->sample_forces(sampled_time_, time_);
    }
    sampled_steps_ = steps();
    sampled_time_ = time_;
}

void TimeStepper::drop_caches() {
    at_restart_point_ = work_counts();
    system_->drop_caches();
}

void TimeStepper::serialize(const Archive& archive) {
    archive.record("step_control", [&](Columns& column) { column("time", time_); });
    archive.record("peak_times", [&](Columns& column) {
        column("steps", sampled_steps_);
        column("time", sampled_time_);
    });
    system_->monitor().serialize(archive);
    for (Subsystem* subsystem : system_->subsystems()) {
        subsystem->serialize(archive);
    }
    serialize_own(archive);
    at_restart_point_ = work_counts();
}

} // namespace pl::dynamics
