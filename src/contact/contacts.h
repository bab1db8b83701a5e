// Contact among solids and colliders, from step to step.
#pragma once

#include "contact/candidates.h"
#include "contact/incidence.h"
#include "contact/ledger.h"
#include "solve/obstacles.h"

namespace pl::contact {

class Contacts final : public solve::Obstacles {
public:
    /// Nothing in the setup has crossed: see clear_start. Without `sprung`, forces come only from `find_impacts`.
    Contacts(const Setup& setup, Index nodes, bool sprung, Scratch& scratch);

    void move_to(double time, double share) override;
    const solve::Encounter& sense(const solve::Vector& x, double stride) override;
    void pass() override;
    void accept(double duration, double carry) override;
    const solve::Encounter& encounter_at_start() const override { return settled_encounter_; }
    void find_forces(solve::Vector& to) override;
    void add_product(const solve::Vector& x, solve::Vector& to) override;
    void find_diagonal(Buffer<Mat3>& to) override;
    void stiffen() override;
    void find_impacts(const solve::Vector& mobility, double scale, solve::Vector& to) override;
    std::pair<std::size_t, std::string> describe_tightest() const override;

    Ledger& ledger() { return ledger_; }
    /// The normal force on each vertex of the bodies, in the last step.
    std::vector<Vec3> pushes() const { return pushes_.download(); }
    /// Spent in finding pairs. A GPU waits at the end of each search, so the clock is right there too.
    double seconds() const { return seconds_; }

    // Between steps.
    void set_motion(std::size_t part, const Motion& motion) { surface_.set_motion(part, motion); }
    void drop_caches() { candidates_.drop_cache(); }
    void keep(const Archive& archive);

private:
    void record();

    Scratch* scratch_;
    std::vector<std::string> labels_;
    bool sprung_, dynamic_;
    int tries_ = 0; ///< At this step, each of another length.
    Surface surface_;
    Candidates candidates_;
    Buffer<Vec3> begun_, safe_, tried_;   ///< Positions of the vertices.
    Buffer<Pair> settled_, last_, pairs_; ///< At the start of the step, at the last pass, and as last sensed.
    Incidence incidence_;
    Buffer<Vec3> pulls_; ///< Of each pair, in a product.
    Buffer<Vec3> pushes_;
    solve::Encounter encounter_, settled_encounter_;
    double time_ = 0, share_; ///< Where the colliders are.
    double firmness_, settled_firmness_;
    bool recorded_ = false; ///< Whether this step has put any forces in the ledger.
    Ledger ledger_;
    double seconds_ = 0;
};

} // namespace pl::contact
