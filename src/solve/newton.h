// Finds where forces balance. It knows them only through a Problem.
#pragma once

#include "solve/krylov.h"
#include "solve/obstacles.h"

namespace pl::solve {

/// Some unknowns may be held. Their rows of every force and product are zero.
class Problem {
public:
    struct State {
        double energy;          ///< NaN where x is not allowed.
        double scaled_residual; ///< The size of the net force, over the size that would pass for zero.
    };

    virtual ~Problem() = default;

    /// The net force is minus the gradient of the energy, plus other forces.
    virtual State evaluate(const Vector& x, Vector& force) = 0;
    /// What those other forces do along a straight line.
    virtual double work(const Vector& from, const Vector& to) = 0;

    /// Prepares the two operators at the x last evaluated. Unless `exact`, the tangent may be any that serves better
    /// far from the answer, so long as it tends to the exact one.
    virtual void linearise(const Vector& x, bool exact) = 0;
    /// Makes later tangents stiffer where they may be indefinite: about enough for that at 1, and not at all at 0.
    virtual void regularise(double share) = 0;
    /// Minus the derivative of the force.
    virtual void multiply(const Vector& x, Vector& y) = 0;
    virtual void precondition(const Vector& b, Vector& x) = 0;

    /// The most iterations that a linear solve may take.
    virtual int max_linear_iterations() const = 0;
    /// After a solve that took them all. Returns whether it now has a better preconditioner, or more patience.
    virtual bool improve_preconditioner() = 0;

    /// Whether the tangent is sure to be symmetric.
    virtual bool conservative() const = 0;
    /// How large a change of x is, if it changes everything.
    virtual double extent() const = 0;
};

enum class Outcome {
    converged,
    inadmissible,  ///< The search was led to an x that is not allowed.
    not_converged, ///< It did not converge.
};

enum class Stability {
    stable,
    unstable, ///< The energy falls in some direction, which `solve_line_search` will follow.
    doubtful, ///< The forces have no energy, and the tangent seems to have a negative eigenvalue.
};

/// The searches start at x. `prescribed` moves the held unknowns to where they must be, and is zero for the others.
/// After one succeeds, the answer is the x that the problem evaluated last.
class Newton {
public:
    Newton(Problem& problem, Scratch& scratch, Index size);

    /// Takes whole steps. This is the fast way: a step that rotates a slender body also stretches it, and raises the
    /// energy far more than it misses by. It may fail, or find an unstable balance.
    Outcome solve_full_steps(Vector& x, const Vector& prescribed);

    /// Lowers the energy at every step, and leaves each saddle by its way down. It finds only stable balances.
    Outcome solve_line_search(Vector& x, const Vector& prescribed);

    /// Finds a balance that the obstacles can reach. The problem adds their forces, as they were last sensed, to its
    /// own. No iteration moves an unknown by more than `furthest`. If `always_line_search`, the length of a step is
    /// only a guess, as for a body that nothing holds yet.
    Outcome solve_with_contact(Vector& x, Vector& prescribed, Obstacles& obstacles, double furthest,
                               bool always_line_search = false);
    const ContactStatus& status() const { return status_; }

    /// Of the balance just found.
    Stability stability(const Vector& x);
    /// If that is unstable, moves x some way down from it, and returns true.
    bool perturb_if_unstable(Vector& x);

    /// Of the latest search.
    int iterations() const { return iterations_; }
    std::int64_t total_iterations() const { return total_iterations_; }
    std::int64_t total_linear_iterations() const { return total_linear_iterations_; }

    /// Later searches then owe nothing to earlier ones.
    void drop_caches() { symmetric_ = true; }
    /// See Columns.
    template <class Visit>
    void describe(Visit& column) {
        column("iterations", total_iterations_);
        column("linear_iterations", total_linear_iterations_);
    }

private:
    bool start(const Vector& x);
    Stability test_stability();
    void linearise(const Vector& x, bool exact);
    KrylovResult solve(const Vector& b, double tolerance, bool stop_if_indefinite);
    double forcing() const;
    KrylovResult full_step(Vector& x, const Vector* prescribed);
    bool negligible(const Vector& x, const KrylovResult& result);
    bool line_search(Vector& x, const Vector& direction, double length, bool may_lengthen);
    bool follow_negative_curvature(Vector& x);
    bool evaluate_with_contact(Obstacles& obstacles, const Vector& x, double step_fraction);
    bool find_direction(const Vector& x, const Vector* prescribed);
    double find_line_minimum(Obstacles& obstacles, const Vector& x, double longest);
    double backtrack(Obstacles& obstacles, Vector& x, double share);

    Problem* problem_;
    Scratch* scratch_;
    Krylov krylov_;
    Vector force_, step_, trial_, spare_;
    Problem::State state_{};
    ContactStatus status_;
    double regularisation_ = 0;
    bool symmetric_ = true;
    int iterations_ = 0;
    std::int64_t total_iterations_ = 0, total_linear_iterations_ = 0;
};

} // namespace pl::solve
