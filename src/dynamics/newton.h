// Newton's method for the equilibrium of forces, which a Problem supplies.
#pragma once

#include "dynamics/constraints.h"
#include "linalg/krylov.h"

#include <optional>

namespace pl::dynamics {

/// Some degrees of freedom may be constrained. Their rows of every force and product are zero.
class Problem {
public:
    struct State {
        double energy;          ///< NaN where x is inadmissible.
        double scaled_residual; ///< The norm of the residual force over its tolerance: converged at 1 or less.
    };

    virtual ~Problem() = default;

    /// Sets the residual force: minus the gradient of the energy, plus any forces that have no potential.
    virtual State evaluate(const Vector& x, Vector& force) = 0;
    /// The work of the forces that have no potential, along a straight line. Only `solve_line_search` needs it.
    virtual double work(const Vector& /*from*/, const Vector& /*to*/) { return 0; }

    // Only `solve_constrained` uses these two, so only it can have rotations among its unknowns.
    /// Replaces an increment by the unknowns that it leads to from x.
    virtual void apply_increment(const Vector& x, Vector& increment) { linalg::combine(increment, 1, x, 1, increment); }
    /// The multiple of a Newton step beyond which its linearisation is of no use.
    virtual double longest_multiple(const Vector& /*step*/) { return HUGE_VAL; }

    /// Only `solve_by_relaxation` uses this, to find its steps: see Subsystem::prepare_relaxation and Term::relax.
    virtual Sweeps relax(Vector& /*force*/, double /*tolerance*/, Vector& /*step*/, int /*most_sweeps*/) { return {}; }

    /// Only `solve_dual` uses this, to find its steps: see Compliance and Term::solve_dual. `prescribed` may be null.
    virtual bool find_dual_step(const Vector& /*force*/, const Vector* /*prescribed*/, Vector& /*step*/) {
        return false;
    }

    /// Prepares `multiply` and `precondition` at the x last evaluated. Unless `exact`, the tangent may be modified to
    /// converge better far from the solution, so long as it tends to the exact one.
    virtual void linearise(const Vector& x, bool exact) = 0;
    /// Stiffens later tangents where they may be indefinite. At 1 that is about enough to make them definite, and at 0
    /// it is off.
    virtual void regularise(double share) = 0;
    /// Multiplies by the tangent stiffness: minus the derivative of the force.
    virtual void multiply(const Vector& x, Vector& y) = 0;
    virtual void precondition(const Vector& b, Vector& x) = 0;

    /// A straight step that turns a body also stretches it. This finds the term of second order that undoes that, for a
    /// step from the x of the last `linearise`.
    virtual void find_curvature(const Vector& step, Vector& to) = 0;

    virtual int max_linear_iterations() const = 0;
    /// Called after a linear solve has hit that limit. Returns whether there is now a better preconditioner or a higher
    /// limit.
    virtual bool improve_preconditioner() = 0;

    /// Whether the tangent is sure to be symmetric.
    virtual bool conservative() const = 0;
    /// Whether the material can yield. Its tangent then jumps, and a full step may overshoot by far.
    virtual bool yields() const = 0;
    /// The size of the body: the scale against which a change of x is large or small.
    virtual double extent() const = 0;
};

enum class Outcome {
    converged,
    inadmissible, ///< An iterate was, as when an element inverts.
    not_converged,
    runs_away, ///< The energy falls without end: there is no equilibrium.
};

enum class Stability {
    stable,
    unstable, ///< The energy falls in some direction, which `solve_line_search` will follow.
    doubtful, ///< The forces have no potential, and the tangent seems to have a negative eigenvalue.
};

/// How soon a constrained solve searches along its Newton steps.
enum class Caution {
    none,        ///< After several full steps.
    line_search, ///< After one.
    accurate,    ///< At once, with accurate linear solves.
};

struct Relaxation {
    bool converged = false;
    double work = 0; ///< See Sweeps.
};

/// Each solve starts at x. `prescribed` is the increment of the constrained degrees of freedom, and is zero for the
/// others. When a solve has converged, the solution is the x that the problem evaluated last.
class Newton {
public:
    Newton(Problem& problem, Scratch& scratch, Index size);

    /// Takes full Newton steps, with no line search. That is faster: a step that rotates a slender body also stretches
    /// it, so the energy rises sharply even when the step is good. It may fail, or converge to an unstable equilibrium.
    Outcome solve_full_steps(Vector& x, const Vector& prescribed);

    /// A line search lowers the energy at every iteration, and follows negative curvature away from a saddle. It
    /// converges only to stable equilibria.
    Outcome solve_line_search(Vector& x, const Vector& prescribed);

    /// Finds an equilibrium that can be reached with no surfaces crossing. The problem must add the constraints' forces
    /// of the last `detect` to its own. No iteration moves a degree of freedom by more than `furthest`. Use
    /// `Caution::accurate` if the length of a Newton step means little, as for a floating body that touches nothing
    /// yet.
    /// The first guess may have a scaled residual of up to `first_tolerance`.
    Outcome solve_constrained(Vector& x, Vector& prescribed, Constraints& constraints, double furthest,
                              Caution caution = Caution::none, std::optional<int> most_iterations = {},
                              double first_tolerance = 1);

    /// The same, with steps that Gauss-Seidel finds. Either of the two can go on from where the other gave up.
    Relaxation solve_by_relaxation(Vector& x, Constraints& constraints, double most_work);

    /// The same, with the constraints' forces as the unknowns of each step, which meets their nonsmooth law in full, as
    /// in sequential quadratic programming. Returns whether it converged.
    bool solve_dual(Vector& x, Vector& prescribed, Constraints& constraints, double furthest);

    /// Of the equilibrium just found.
    Stability stability(const Vector& x);
    /// If that equilibrium is unstable, moves x a little along the unstable mode, and returns true.
    bool perturb_if_unstable(Vector& x);

    /// Of the latest solve.
    int iterations() const { return iterations_; }
    std::int64_t total_iterations() const { return total_iterations_; }
    std::int64_t total_linear_iterations() const { return total_linear_iterations_; }

    /// Makes later solves independent of earlier ones.
    void drop_caches() {
        symmetric_ = true;
        krylov_.drop_caches();
    }
    /// Lists the members that a checkpoint stores: see Columns.
    template <class Visit>
    void describe(Visit& column) {
        column("iterations", total_iterations_);
        column("linear_iterations", total_linear_iterations_);
    }

private:
    bool start(const Vector& x);
    Stability test_stability();
    void linearise(const Vector& x, bool exact);
    linalg::KrylovResult solve(const Vector& b, double tolerance, bool stop_if_indefinite);
    double forcing() const;
    linalg::KrylovResult full_step(Vector& x, const Vector* prescribed);
    void undo_overshoot(Vector& x, double first_slope);
    bool negligible(const Vector& x, const linalg::KrylovResult& result);
    bool line_search(Vector& x, const Vector& direction, double length, bool may_lengthen);
    bool runs_away(const Vector& x, int unstable_iterations);
    bool follow_negative_curvature(Vector& x);
    bool evaluate_constrained(Constraints& constraints, const Vector& x, double step_fraction);
    void place_trial(const Vector& x, double share);
    bool find_direction(const Vector& x, const Vector* prescribed, bool accurate);
    double find_line_minimum(Constraints& constraints, const Vector& x, double longest);
    double backtrack(Constraints& constraints, Vector& x, double share);

    Problem* problem_;
    Scratch* scratch_;
    linalg::Krylov krylov_;
    Vector force_, step_, trial_, spare_;
    Vector start_; ///< Of a solve with a line search.
    Problem::State state_{};
    ConstraintStatus status_;
    double regularisation_ = 0;
    bool symmetric_ = true;
    int iterations_ = 0;
    std::int64_t total_iterations_ = 0, total_linear_iterations_ = 0;
};

} // namespace pl::dynamics
