// Contact among solids and colliders, from step to step.
#pragma once

#include "contact/candidates.h"
#include "contact/impulse_accumulator.h"
#include "contact/incidence.h"
#include "solve/obstacles.h"

namespace pl::contact {

class Contacts final : public solve::Obstacles {
public:
    /// Nothing in the setup has crossed: see open_initial_gaps. Without `penalty`, forces come only from
    /// `find_impacts`.
    Contacts(const Setup& setup, Index nodes, bool penalty, Scratch& scratch);

    void move_to(double time, double load_factor) override;
    const solve::ContactStatus& detect(const solve::Vector& x, double step_fraction) override;
    void advance_safe_state() override;
    void accept(double duration, double carry) override;
    const solve::ContactStatus& status_at_start() const override { return accepted_status_; }
    void find_forces(solve::Vector& to) override;
    void add_product(const solve::Vector& x, solve::Vector& to) override;
    void find_diagonal(Buffer<Mat3>& to) override;
    void stiffen() override;
    void find_impacts(const solve::Vector& inverse_mass, double scale, solve::Vector& to) override;
    std::pair<std::size_t, std::string> describe_tightest() const override;

    ImpulseAccumulator& accumulator() { return accumulator_; }
    /// The normal force on each vertex of the bodies, in the last step.
    std::vector<Vec3> normal_forces() const { return normal_forces_.download(); }
    /// Spent in finding pairs. A GPU waits at the end of each search, so the clock is right there too.
    double seconds() const { return seconds_; }

    // Between steps.
    void set_motion(std::size_t part, const Motion& motion) { mesh_.set_motion(part, motion); }
    void drop_caches() { candidates_.drop_cache(); }
    void serialize(const Archive& archive);

private:
    void record();

    Scratch* scratch_;
    std::vector<std::string> labels_;
    bool penalty_, dynamic_;
    int tries_ = 0; ///< At this step, each of another length.
    CollisionMesh mesh_;
    Candidates candidates_;
    Buffer<Vec3> begun_, safe_, tried_;    ///< Positions of the vertices.
    Buffer<Pair> accepted_, last_, pairs_; ///< At the start of the step, at the last pass, and as last sensed.
    Incidence incidence_;
    Buffer<Vec3> pulls_; ///< Of each pair, in a product.
    Buffer<Vec3> normal_forces_;
    solve::ContactStatus status_, accepted_status_;
    double time_ = 0, load_factor_; ///< Where the colliders are.
    double penalty_factor_, accepted_penalty_factor_;
    bool recorded_ = false; ///< Whether this step has put any forces in the ledger.
    ImpulseAccumulator accumulator_;
    double seconds_ = 0;
};

} // namespace pl::contact
