// The finite element method: owns the bodies, and takes them through time together.
#pragma once

#include "fem/body.h"
#include "math/key_times.h"
#include "solve/obstacles.h"

#include <deque>
#include <functional>
#include <set>

namespace pl::fem {

struct WorkCounts {
    std::int64_t steps = 0, newton_iterations = 0, linear_iterations = 0;
};

/// About how much of the executor's memory a body needs. `loaded` is whether there may be pressure on it.
double bytes_needed(double elements, int order, const Settings& settings, bool loaded, bool plastic);

class Solver {
public:
    Solver(std::span<const BodySetup> bodies, const Settings& settings, Scratch& scratch);
    virtual ~Solver() = default;

    /// From now on the bodies are in contact with these, which must outlive it. Their vectors are the bodies', end to
    /// end.
    virtual void set_obstacles(solve::Obstacles& obstacles) = 0;

    /// Steps until `time`, or until keep_going(), which is asked every few steps, says no. Throws SimulationError,
    /// after which the bodies are of no use.
    void advance_to(double time, FunctionRef<bool()> keep_going);
    /// Finds the reactions of the steps since the last call, which took `elapsed`.
    void update_reactions(double elapsed);

    /// In a dynamic analysis, this is called with the ends of each interval over which forces are taken for their
    /// peaks.
    void on_sample(std::function<void(double, double)> sample) { on_sample_ = std::move(sample); }

    /// This is called after each time step, or batch of explicit ones.
    void on_step(std::function<void()> watch) { on_step_ = std::move(watch); }

    void set_collider_motion(std::size_t collider, const Motion& motion) {
        settings_.collider_motions[collider] = motion;
    }
    /// Time steps end at these times: the keys that it was made with, and some between keys that are close together.
    std::span<const double> key_times() const { return key_times_.fixed(); }
    /// They end at these too, until the next call.
    void set_steered_keys(std::vector<double> times) { key_times_.set_steered(std::move(times)); }

    /// From now on `advance_to` stops at restart points, to call this: see sim/restart_points.h.
    void enable_restart_points(std::function<void()> on_restart_point) {
        on_restart_point_ = std::move(on_restart_point);
    }
    void drop_caches();
    void serialize(const Archive& archive);
    /// Recomputes the bodies' results at `time()`, after their state has been restored.
    virtual void refresh_results() = 0;

    const Settings& settings() const { return settings_; }
    double time() const { return time_; }
    virtual WorkCounts work_counts() const = 0;
    /// The longest time step that it would take now.
    virtual double step() const = 0;

    Body& body(std::size_t index) { return bodies_[index]; }

    /// What each support of a body exerts on it, up to the latest update_reactions.
    struct Reactions {
        std::vector<Wrench> means; ///< In statics these are the values now, unless the body carries particles.
        std::vector<Vec3> peaks;
    };
    const Reactions& reactions(std::size_t body) const { return reactions_[body]; }

    /// The warnings since the last call.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

protected:
    /// Takes a step or a few toward `stop`, before which no load or motion has a key. Returns the time reached.
    /// A long step may ask `keep_going`, and be interrupted.
    virtual double step_toward(double stop, FunctionRef<bool()> keep_going) = 0;
    /// Brings the velocities to the time of the displacements, so that results can be read.
    virtual void synchronise() {}

    /// Whether the work since the last restart point is worth the cost of another.
    virtual bool restart_point_due(const WorkCounts& since) const = 0;
    virtual void drop_own_caches() {}
    /// After the bodies.
    virtual void serialize_own(const Archive& archive) = 0;

    std::deque<Body>& bodies() { return bodies_; }

    /// If a load or motion has a key now, how long it is until the next. Otherwise zero.
    double time_to_next_key() const;

    /// Each `kind` is given once for a body.
    void warn(const Body& body, const std::string& kind, const std::string& rest);
    void warn_if_inverted(const Body& body, const ElementSummary& summary, double time);

private:
    void check_small_strains();
    void sample_forces(std::int64_t steps);

    Settings settings_;
    std::deque<Scratch> scratches_; ///< One for each body, so that threads can work on several.
    std::deque<Body> bodies_;
    KeyTimes key_times_;
    double time_ = 0;
    std::vector<Reactions> reactions_;
    std::set<std::string> warned_; ///< How each warning began.
    std::vector<std::string> warnings_;
    std::function<void()> on_restart_point_;
    WorkCounts at_restart_point_;
    std::function<void(double, double)> on_sample_;
    std::function<void()> on_step_;
    std::int64_t sampled_steps_ = 0;
    double sampled_time_ = 0;
};

std::unique_ptr<Solver> make_implicit_solver(std::span<const BodySetup> bodies, const Settings& settings,
                                             Scratch& scratch);
std::unique_ptr<Solver> make_explicit_solver(std::span<const BodySetup> bodies, const Settings& settings,
                                             Scratch& scratch);

/// Where the most crushed element is, in words.
std::string describe_place(const Body& body, const ElementSummary& summary);

} // namespace pl::fem
