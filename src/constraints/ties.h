// Ties, as a term: linear constraints among points, which an augmented Lagrangian enforces.
//
// Where faces are only partly covered, some rows all but repeat others, and would keep any error that a Newton iterate
// gave their multipliers. So those are updated only at an equilibrium.
#pragma once

#include "dynamics/term.h"
#include "math/wrench.h"

namespace pl::constraints {

/// The weighted sum of some points' displacements must be zero. They are of two bodies, or two sides of one.
struct TieRow {
    Index tie;
    Index begin, split, end; ///< Of its entries. Those of the second side begin at `split`.
    double stiffness, mass;  ///< Of the material under it.
    Vec3 moment;             ///< The first side's weighted sum of positions at rest.
};

struct TieEntry {
    Index point, row;
    double weight;
};

struct TieSetup {
    std::vector<TieRow> rows{};
    std::vector<TieEntry> entries{};
    /// For each body, the rows whose second side is on it. Only that side may have carried points.
    Lists rows_of_bodies{};
    std::size_t ties = 0;
};

struct TieState {
    Vec3 multiplier;
    Wrench impulse, impulse_sum; ///< On the first side: in the last step, and since they were last read.
};

struct TieIterate {
    Vec3 multiplier, force;
    Vec3 moment; ///< As in TieRow, where the points are now.
};

class Ties final : public dynamics::Term {
public:
    Ties(const TieSetup& setup, bool takes_means, Scratch& scratch);

    /// On the first side of each tie, about the origin: since the last call. See dynamics::ImpulseRule.
    std::vector<Wrench> take_impulses();
    void serialize(const Archive& archive);

    bool joins() const override { return true; }
    void begin(const dynamics::Step& step) override;
    dynamics::ConstraintStatus detect(const linalg::Vector& x, double step_fraction) override;
    void take_iterate() override {}
    bool refine() override;
    void add_forces(linalg::Vector& to) override;
    void add_product(const linalg::Vector& x, linalg::Vector& to) override;
    void add_blocks(const dynamics::Blocks& blocks) override;
    std::optional<dynamics::Culprit> culprit() const override { return {}; }
    void accept(const dynamics::Step& step) override;

    struct View;

private:
    Index count() const { return static_cast<Index>(rows_.size()); }
    View view() const;

    Scratch* scratch_;
    std::size_t ties_;
    bool takes_means_;
    Index bodies_;
    Buffer<TieRow> rows_;
    Buffer<TieEntry> entries_;
    Buffer<Index> points_; ///< Those that have entries, ascending.
    DeviceLists entries_of_points_, rows_of_bodies_;
    Buffer<TieState> states_;
    Buffer<TieIterate> iterates_;
    linalg::Vector products_;
    double inertia_ = 0;
    int updates_left_ = 0; ///< Of the multipliers, in this time step.
};

} // namespace pl::constraints
