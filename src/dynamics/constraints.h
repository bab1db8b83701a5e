// What Newton's method needs of contact and of other constraints, whose multipliers it updates as it goes.
//
// Contact keeps a safe state, which is free of intersections. Any x may be tried. Whatever it would hit on the straight
// path from the safe state pushes it back. A time step can end only when that path is clear.
#pragma once

#include "linalg/vectors.h"

#include <string>

namespace pl::dynamics {

using linalg::Vector;

/// The state of the constraints at a trial x.
struct ConstraintStatus {
    bool touching = false;
    double free_fraction = 1;  ///< The fraction of the path to x that is free of collisions.
    double min_gap = 1;        ///< The smallest fraction of its gap that any contact has left.
    double min_loaded_gap = 1; ///< The same, among contacts that already carried a load.
    double noise = 0;          ///< The norm of the forces that rounding error alone could cause.

    /// The norm of friction's departure from Coulomb's law, relative to the norm of Coulomb's limits.
    double friction_error = 0;
    double depth = 0; ///< The furthest that any contact has come into its gap.
    /// Whether a force is outside its bounds, as that of a contact in tension is at the initial guess.
    bool infeasible = false;
    /// Where the forces are unknowns, how far they are from their law, over the tolerance.
    double scaled_law_error = 0;

    bool is_safe() const { return free_fraction == 1 && min_gap > 0.2; }

    friend ConstraintStatus operator+(const ConstraintStatus& a, const ConstraintStatus& b) {
        return {a.touching || b.touching,
                min(a.free_fraction, b.free_fraction),
                min(a.min_gap, b.min_gap),
                min(a.min_loaded_gap, b.min_loaded_gap),
                a.noise + b.noise,
                max(a.friction_error, b.friction_error),
                max(a.depth, b.depth),
                a.infeasible || b.infeasible,
                max(a.scaled_law_error, b.scaled_law_error)};
    }
};

/// What Gauss-Seidel has done.
struct Sweeps {
    int count = 0;
    double work = 0; ///< Each sweep counts for the share of the constraints that it visited.
};

class Constraints {
public:
    virtual ~Constraints() = default;

    /// Finds the forces at x, which is `step_fraction` of a Newton step from the last `take_iterate`. Multipliers and
    /// friction limits move that far toward their new values, so at 0 they stay as they are.
    virtual ConstraintStatus detect(const Vector& x, double step_fraction) = 0;
    /// Makes that x the start of the next Newton step. The safe state moves as far toward it as it can.
    virtual void take_iterate() = 0;

    /// Changes the gaps that are far from suiting the x of this Newton iteration. Returns whether there were any.
    virtual bool adapt_gaps(int /*iteration*/) { return false; }
    /// At an equilibrium, may update the multipliers that are kept during Newton's method. Returns whether it did.
    virtual bool refine() { return false; }
    /// Raises the penalty stiffness, when a loaded contact has too little of its gap left.
    virtual void stiffen() {}
};

} // namespace pl::dynamics
