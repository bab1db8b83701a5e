// The equilibrium of all subsystems, under all terms. Its unknowns, points and bodies are the subsystems', end to end.
#pragma once

#include "dynamics/monitor.h"
#include "dynamics/solver_choice.h"
#include "dynamics/subsystem.h"
#include "dynamics/term.h"

namespace pl::dynamics {

class System final : private Problem, private Constraints {
public:
    /// All that it is given must outlive it.
    System(std::vector<Subsystem*> subsystems, std::vector<Term*> terms, Monitor& monitor, Scratch& scratch);

    std::span<Subsystem* const> subsystems() const { return subsystems_; }
    std::span<Term* const> terms() const { return terms_; }
    Monitor& monitor() const { return *monitor_; }
    Index point_count() const { return starts_.back().point; }
    /// The subsystem of a body, and its place there.
    std::pair<Subsystem*, std::size_t> owner_of(std::size_t body) const;
    const std::string& name_of(std::size_t body) const;

    /// The share of the way between these that one step may go.
    double longest_share(const LoadPoint& from, const LoadPoint& to) const;

    /// Solves from the subsystems' states, and does not change them.
    Result solve(const Step& step, Cutbacks& cutbacks);
    // These are of that solve.
    bool solved_together() const { return together_; }
    bool is_touching() const { return status_.touching; }
    /// Whether contact, with no surfaces crossing, is all that can have kept it from converging.
    bool is_only_unsettled() const { return status_.touching && status_.is_safe() && scaled_residual_ < 1e4; }
    EnergyChange energy_change(const Step& step);
    bool has_inelastic_impact();
    /// Why it failed, in words.
    std::string cause_of(const Result& failure, const LoadPoint& reached) const;
    void accept(const Step& step);
    /// See Subsystem::refresh.
    void refresh(const LoadPoint& load_point);

    // These two serve particles, between time steps.
    void read_points(Vector& displacements, Vector& velocities);
    void set_particle_forces(const Vector& forces);

    WorkCounts work_counts() const;
    void drop_caches();
    /// Lists the members that a checkpoint stores.
    void describe(Columns& column);

private:
    /// Where a subsystem's part begins.
    struct Start {
        Index unknown = 0, point = 0;
        std::size_t body = 0;
    };

    static std::vector<Start> starts_of(std::span<Subsystem* const> subsystems);
    bool may_solve_together() const;
    void for_each_subsystem(FunctionRef<void(Subsystem&, const Start&)> visit) const;
    Subsystem::Traits traits() const;
    Result solve_alone(const Step& step, Cutbacks& cutbacks);
    bool are_apart(const Step& step);
    Result solve_together(const Step& step);
    bool may_relax() const;
    double begin(const Step& step);
    bool solve_free_frames(const Step& step, double furthest);
    bool may_solve_dual() const;
    bool solve_dual(const Step& step, double furthest);
    Culprit culprit() const;
    std::size_t failed_body(Outcome outcome) const;

    ConstraintStatus detect(const Vector& x, double step_fraction) override;
    void take_iterate() override;
    bool adapt_gaps(int iteration) override;
    bool refine() override;
    void stiffen() override;

    State evaluate(const Vector& x, Vector& force) override;
    void apply_increment(const Vector& x, Vector& increment) override;
    double longest_multiple(const Vector& step) override;
    Sweeps relax(Vector& force, double tolerance, Vector& step, int most_sweeps) override;
    bool find_dual_step(const Vector& force, const Vector* prescribed, Vector& step) override;
    void linearise(const Vector& x, bool exact) override;
    void regularise(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    void find_curvature(const Vector& step, Vector& to) override;
    int max_linear_iterations() const override;
    bool improve_preconditioner() override;
    bool conservative() const override { return traits().conservative; }
    bool yields() const override { return traits().yields; }
    double extent() const override { return traits().extent; }

    std::vector<Subsystem*> subsystems_;
    std::vector<Term*> terms_;
    std::vector<Start> starts_; ///< Of each subsystem, and then the ends.
    Monitor* monitor_;
    Newton newton_; ///< It has no unknowns if the bodies are always solved alone.
    SolverChoice choice_;
    Backoff dual_;
    Vector x_, prescribed_;
    Vector points_, point_forces_;
    Buffer<Mat3> diagonal_;
    ConstraintStatus status_;
    double scaled_residual_ = 0;   ///< Of the last evaluation.
    double accepted_residual_ = 0; ///< That of the last accepted step that took any iterations.
    bool together_ = false;
};

} // namespace pl::dynamics
