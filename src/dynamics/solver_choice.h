// Chooses between Gauss-Seidel and Newton's method for free frames in contact, by the work of the last solves.
//
// Gauss-Seidel wins in a loose pile, where contacts open and close all over. Newton's method wins in masonry, where
// they do not, and under great ratios of mass.
#pragma once

#include "pliant/portable.h"

namespace pl::dynamics {

/// Leaves out a method that has failed, for twice as many solves each time.
struct Backoff {
    int wait = 0, next_wait = 2;

    void begin_solve() { wait = max(wait - 1, 0); }
    bool is_ready() const { return wait == 0; }
    void note(bool converged) {
        wait = converged ? 0 : next_wait;
        next_wait = converged ? max(next_wait / 2, 2) : min(2 * next_wait, 64);
    }
};

class SolverChoice {
public:
    /// When Newton's method goes first, it has this many iterations.
    static constexpr int quick_iterations = 10;
    /// Work is in sweeps over all pairs. An iteration of Newton's method costs about 80.
    static constexpr double slow_work = 400, most_work = 8000;

    bool relaxes() const { return relaxation_.is_ready(); }
    bool tries_newton_first() const { return relaxation_was_slow_ && newton_.is_ready(); }

    void note_quick_newton(bool converged) { newton_.note(converged); }
    void note_relaxation(bool converged, double work) {
        relaxation_.note(converged);
        relaxation_was_slow_ = work > slow_work;
    }
    void begin_solve() {
        newton_.begin_solve();
        relaxation_.begin_solve();
    }

    /// Lists the members that a checkpoint stores: see Columns.
    template <class Visit>
    void describe(Visit& column) {
        column("newton_wait", newton_.wait);
        column("newton_next_wait", newton_.next_wait);
        column("relaxation_wait", relaxation_.wait);
        column("relaxation_next_wait", relaxation_.next_wait);
        column("relaxation_was_slow", relaxation_was_slow_);
    }

private:
    Backoff newton_, relaxation_;
    bool relaxation_was_slow_ = false;
};

} // namespace pl::dynamics
