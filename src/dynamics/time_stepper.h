// Takes a system through time: the stops at keys, the sampling of peak forces, and the restart points.
#pragma once

#include "dynamics/settings.h"
#include "dynamics/system.h"

#include <memory>

namespace pl::dynamics {

class TimeStepper {
public:
    /// The system must outlive it. Time steps end at `key_times`.
    TimeStepper(System& system, Settings settings, std::vector<double> key_times)
        : system_(&system), settings_(std::move(settings)), key_times_(std::move(key_times)) {}
    virtual ~TimeStepper() = default;

    /// Steps until `time`, or until keep_going(), which is asked every few steps, says no. Throws SimulationError,
    /// after which the bodies are of no use.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    /// This is called after each time step, or batch of explicit ones.
    void on_step(std::function<void()> watch) { on_step_ = std::move(watch); }

    std::span<const double> key_times() const { return key_times_.fixed(); }
    /// Time steps end at these too, until the next call.
    void set_steered_keys(std::vector<double> times) { key_times_.set_steered(std::move(times)); }

    /// From now on `advance_to` stops at restart points, to call this: see sim/restart_points.h.
    void enable_restart_points(std::function<void()> on_restart_point) {
        on_restart_point_ = std::move(on_restart_point);
    }
    void drop_caches();
    /// With the subsystems. Terms are left to their owner.
    void serialize(const Archive& archive);
    /// Recomputes the bodies' results at `time()`, after their state has been restored.
    virtual void refresh_results() = 0;

    System& system() const { return *system_; }
    const Settings& settings() const { return settings_; }
    double time() const { return time_; }
    virtual std::int64_t steps() const = 0;
    WorkCounts work_counts() const;
    /// The longest time step that it would take now.
    virtual double step() const = 0;

protected:
    /// Takes a step or a few toward `stop`, before which no load or motion has a key. Returns the time reached.
    /// A long step may ask `keep_going`, and be interrupted.
    virtual double step_toward(double stop, FunctionRef<bool()> keep_going) = 0;
    /// Brings the velocities to the time of the displacements, so that results can be read.
    virtual void synchronise() {}

    /// Whether the work since the last restart point is worth the cost of another.
    virtual bool restart_point_due(const WorkCounts& since) const = 0;
    /// After the subsystems.
    virtual void serialize_own(const Archive& archive) = 0;

    /// If a load or motion has a key now, how long it is until the next. Otherwise zero.
    double time_to_next_key() const { return key_times_.contains(time_) ? key_times_.time_to_next(time_) : 0; }

private:
    void sample_forces();

    System* system_;
    Settings settings_;
    KeyTimes key_times_;
    double time_ = 0;
    std::function<void()> on_restart_point_;
    WorkCounts at_restart_point_;
    std::function<void()> on_step_;
    std::int64_t sampled_steps_ = 0;
    double sampled_time_ = 0;
};

/// For statics, backward Euler and BDF2.
std::unique_ptr<TimeStepper> make_implicit_stepper(System& system, const Settings& settings,
                                                   std::vector<double> key_times);

} // namespace pl::dynamics
