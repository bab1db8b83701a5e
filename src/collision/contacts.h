// Contact among solids and colliders: finds the pairs, and keeps their state from one time step to the next.
#pragma once

#include "collision/candidates.h"
#include "collision/gauss_seidel.h"
#include "collision/impulse_accumulator.h"
#include "collision/incidence.h"
#include "dynamics/term.h"

namespace pl::collision {

class Contacts final : public dynamics::ImpulseTerm {
public:
    /// The setup must be free of intersections: see open_initial_gaps. Without `penalty`, forces come only from
    /// `find_impacts`.
    Contacts(const Setup& setup, Index points, bool penalty, Scratch& scratch);

    bool joins() const override { return false; }
    double longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) const override;
    void begin(const dynamics::Step& step) override;
    dynamics::ConstraintStatus detect(const linalg::Vector& x, double step_fraction) override;
    void take_iterate() override;
    void add_forces(linalg::Vector& to) override;
    void add_product(const linalg::Vector& x, linalg::Vector& to) override;
    void add_blocks(const dynamics::Blocks& blocks) override;
    bool can_relax() const override { return true; }
    dynamics::Sweeps relax(const dynamics::Blocks& frames, const linalg::Vector& residual, linalg::Vector& increment,
                           int most_sweeps) override;
    void begin_dual() override { dual_ = true; }
    bool solve_dual(dynamics::Compliance& compliance, linalg::Vector& increment) override;
    bool adapt_gaps(int iteration) override;
    void stiffen() override;
    void find_impacts(const linalg::Vector& inverse_mass, double scale, linalg::Vector& to) override;
    dynamics::EnergyChange energy_change(const dynamics::Step& step) override;
    bool has_inelastic_impact() override;
    std::optional<dynamics::Culprit> culprit() const override;
    void accept(const dynamics::Step& step) override;
    bool was_touching() const override { return accepted_status_.touching; }
    void sample_forces(double since, double time) override { accumulator_.sample_forces(since, time); }
    void drop_caches() override { candidates_.drop_cache(); }

    std::span<const Vertex> vertices() const { return {mesh_.on_host().vertices, mesh_.on_host().vertex_count}; }
    ImpulseAccumulator& accumulator() { return accumulator_; }
    /// The normal force on each vertex of the bodies, in the last step.
    std::vector<Vec3> normal_forces() const { return normal_forces_.download(); }
    /// The time spent in collision detection. Each search ends by waiting for the GPU, so this is right there too.
    double seconds() const { return seconds_; }

    // These are called between time steps.
    void set_motion(std::size_t part, const Motion& motion) {
        mesh_.set_motion(part, motion);
        candidates_.drop_cache();
    }
    void serialize(const Archive& archive);

private:
    void record();
    double collider_work(const dynamics::Rate& rate);

    Scratch* scratch_;
    std::vector<std::string> labels_;
    bool penalty_, dynamic_, explicit_;
    bool rocks_; ///< Whether the tangent needs Pair::rocking.
    int cutbacks_ = 0;
    int attempts_ = 0; ///< How often this time step has been tried, each time with another length.
    CollisionMesh mesh_;
    Candidates candidates_;
    Gaps gaps_;
    GaussSeidel gauss_seidel_;
    Buffer<Vec3> start_positions_, safe_positions_, trial_positions_; ///< Of the vertices.
    /// At the start of the time step, at the last `take_iterate`, and at the last `detect`.
    Buffer<Pair> accepted_, last_, pairs_;
    Incidence incidence_;
    Buffer<Vec3> products_;       ///< Each pair's tangent times the vector of an `add_product`.
    Buffer<Vec3> guessed_travel_; ///< Of the vertices, at the initial guess of this time step.
    Buffer<Vec3> normal_forces_;
    dynamics::ConstraintStatus status_, accepted_status_;
    double time_ = 0, load_factor_; ///< These give the colliders' poses.
    double inertia_ = 0;
    double accepted_time_ = 0, collider_work_ = 0; ///< Of the last accepted step.
    bool first_ = false;                           ///< Until the first Newton step of a time step.
    bool keeps_forces_ = false;                    ///< From a `relax` until the next Newton step.
    bool dual_ = false;                            ///< From a `begin_dual` until the next `begin`.
    bool may_reuse_pairs_ = false;                 ///< See NarrowPhaseInput::moved.
    double depth_ = 0; ///< How far into their gaps the pairs of an explicit step came, before any force.
    double penalty_factor_, accepted_penalty_factor_;
    bool recorded_ = false; ///< Whether this time step has added forces to the accumulator.
    ImpulseAccumulator accumulator_;
    double seconds_ = 0;
};

} // namespace pl::collision
