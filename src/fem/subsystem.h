// Solids as a subsystem. Its unknowns and its points are both the bodies' nodes, end to end.
#pragma once

#include "dynamics/time_stepper.h"
#include "fem/body.h"

#include <deque>

namespace pl::fem {

/// About how much of the executor's memory a body needs. `loaded` is whether there may be pressure on it.
double bytes_needed(double elements, int order, const Settings& settings, bool loaded, bool plastic);

/// Adds the times at which a time step must end for this body.
void add_stops(const BodySetup& body, const Settings& settings, std::vector<double>& times);

/// Where the most crushed element is, in words.
std::string describe_place(const Body& body, const ElementSummary& summary);

/// What implicit and explicit steps have in common.
class Solids : public dynamics::Subsystem {
public:
    /// What each support of a body exerts on it, up to the latest update_reactions.
    struct Reactions {
        std::vector<Wrench> means; ///< In statics these are the values now, unless the body carries particles.
        std::vector<Vec3> peaks;
    };

    /// The monitor must outlive it.
    Solids(std::span<const BodySetup> bodies, const Settings& settings, dynamics::Monitor& monitor, Scratch& scratch);

    Body& body(std::size_t index) { return bodies_[index]; }
    std::deque<Body>& bodies() { return bodies_; }
    const std::deque<Body>& bodies() const { return bodies_; }
    Index first_node(std::size_t body) const { return starts_[body]; }

    /// Calls visit(index) for each body, as tasks that run at the same time: see exec/tasks.h.
    void for_each_body(FunctionRef<void(Index)> visit) const;

    /// Finds the reactions of the steps since the last call, which took `elapsed`.
    void update_reactions(double elapsed);
    const Reactions& reactions(std::size_t body) const { return reactions_[body]; }

    void warn_of_large_strains(double time);
    void warn_if_inverted(const Body& body, const ElementSummary& summary, double time);

    Index size() const override { return starts_.back(); }
    Index point_count() const override { return size(); }
    std::size_t body_count() const override { return bodies_.size(); }
    const std::string& name_of(std::size_t body) const override { return bodies_[body].name; }
    double longest_share(const LoadPoint& from, const LoadPoint& to) override;
    void apply_increment(const Vec3* x, Vec3* increment) override;
    void place_points(const Vec3* x, Vec3* points) override { move_points(x, points); }
    void move_points(const Vec3* increment, Vec3* points) override;
    void read_points(Vec3* displacements, Vec3* velocities) override;
    void set_particle_forces(const Vec3* forces) override;
    void sample_forces(double since, double time) override;
    void serialize(const Archive& archive) override;

protected:
    const Settings& settings() const { return settings_; }
    dynamics::Monitor& monitor() const { return *monitor_; }
    Executor& executor() const { return constrained_.executor(); }
    /// Adds `more` to `to`, and then sets its constrained components to zero.
    void add_and_constrain(const Vec3* more, Vec3* to) const;

private:
    Settings settings_;
    dynamics::Monitor* monitor_;
    std::deque<Scratch> scratches_; ///< One for each body, so that each can be a task.
    std::deque<Body> bodies_;
    std::vector<Index> starts_{0};
    Buffer<AxisBits> constrained_;
    std::vector<Reactions> reactions_;
};

std::unique_ptr<Solids> make_implicit_solids(std::span<const BodySetup> bodies, const Settings& settings,
                                             dynamics::Monitor& monitor, Scratch& scratch);
/// As a subsystem, these are the nodes' lumped masses alone, which terms move from where an explicit step has put them.
std::unique_ptr<Solids> make_lumped_solids(std::span<const BodySetup> bodies, const Settings& settings,
                                           dynamics::Monitor& monitor, Scratch& scratch);

/// The system's first subsystem is `solids`, which are lumped. `impulses` is its only term or else null, and the system
/// is then solved after each step.
std::unique_ptr<dynamics::TimeStepper> make_explicit_stepper(dynamics::System& system, Solids& solids,
                                                             dynamics::ImpulseTerm* impulses, const Settings& settings,
                                                             std::vector<double> key_times);

} // namespace pl::fem
