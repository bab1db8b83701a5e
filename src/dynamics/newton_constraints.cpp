// Newton's method with contact and other constraints.
#include "dynamics/newton.h"

#include <algorithm>

namespace pl::dynamics {
namespace {

/// Full steps let many contacts open and close at once. After this many, each iteration has a line search.
constexpr int full_steps = 8, max_iterations = 80;
constexpr int max_dual_iterations = 30;

/// A few chattering contacts can keep the residual from converging fully, so the tolerance is relaxed in a long solve,
/// by at most this factor. That of a law whose forces are unknowns is relaxed less.
constexpr double max_tolerance_factor = 100, max_law_factor = 4;

/// The friction limits lag behind the normal forces. A larger error than this is accepted only when the solve is about
/// to fail.
constexpr double max_friction_error = 0.02;

double tolerance_factor(int iterations) {
    return std::clamp(std::pow(1.5, iterations - 5), 1.0, max_tolerance_factor);
}

/// Takes a share from the prescribed increment. Returns whether any is left.
bool leaves_some(Vector& prescribed, double share) {
    linalg::combine(prescribed, 1 - share, prescribed, 0, prescribed);
    return share < 1;
}

} // namespace

bool Newton::evaluate_constrained(Constraints& constraints, const Vector& x, double step_fraction) {
    status_ = constraints.detect(x, step_fraction);
    state_ = problem_->evaluate(x, force_);
    return std::isfinite(state_.energy);
}

/// The path is curved: `spare_` holds its term of second order.
void Newton::place_trial(const Vector& x, double share) {
    linalg::combine(trial_, share, step_, share * share, spare_);
    problem_->apply_increment(x, trial_);
}

/// Halves the step until it is admissible, and takes it. Returns the fraction taken, or 0.
double Newton::backtrack(Constraints& constraints, Vector& x, double share) {
    for (int halvings = 0; halvings < 12; ++halvings, share /= 2) {
        place_trial(x, share);
        if (evaluate_constrained(constraints, trial_, share)) {
            std::swap(x, trial_);
            return share;
        }
    }
    return 0;
}

/// The fraction of the step, up to `longest`, at which the force along it is about zero. Beyond a new contact that
/// force is steep and linear, so the secant through two trials there finds the place.
double Newton::find_line_minimum(Constraints& constraints, const Vector& x, double longest) {
    const double first = linalg::inner(*scratch_, force_, step_);
    double short_of = 0, beyond = HUGE_VAL, slope_beyond = NAN, share = min(1.0, longest);
    for (int tries = 0; tries < 10; ++tries) {
        place_trial(x, share);
        const double slope =
            evaluate_constrained(constraints, trial_, 0)
                ? linalg::inner(*scratch_, force_, step_) + 2 * share * linalg::inner(*scratch_, force_, spare_)
                : NAN;
        if (abs(slope) <= 0.6 * first || (slope > 0 && share == longest)) {
            return share;
        }
        double next = NAN;
        if (slope > 0) {
            short_of = share;
        } else {
            next = share - slope * (beyond - share) / (slope_beyond - slope);
            beyond = share;
            slope_beyond = slope;
        }
        share = next > short_of && next < beyond ? next
                : beyond < HUGE_VAL              ? (short_of + beyond) / 2
                                                 : min(2 * share, longest);
    }
    return std::isfinite(slope_beyond) ? beyond : share;
}

/// Finds the Newton step, with the least regularisation that keeps the tangent definite. Returns whether any was
/// needed.
bool Newton::find_direction(const Vector& x, const Vector* prescribed, bool accurate) {
    constexpr double min_regularisation = 1.0 / 16, max_regularisation = 4;
    for (regularisation_ = regularisation_ > min_regularisation ? regularisation_ / 2 : 0;;
         regularisation_ = max(4 * regularisation_, 2 * min_regularisation)) {
        problem_->regularise(regularisation_);
        linearise(x, iterations_ >= full_steps || regularisation_ > 0);
        linalg::assign(trial_, force_);
        if (prescribed != nullptr) {
            problem_->multiply(*prescribed, spare_);
            linalg::combine(trial_, 1, force_, -1, spare_);
        }
        // While contacts still open and close, an accurate linear solve is no better than a rough one. But a
        // rough one leaves out how floating bodies move together.
        const bool rough = iterations_ > 3 && state_.scaled_residual > 2e3;
        const linalg::KrylovResult result = solve(trial_,
                                                  prescribed != nullptr || accurate ? 1e-3
                                                  : rough                           ? 0.1
                                                                                    : 0.02,
                                                  true);
        if (result.negative_pivots == 0 || regularisation_ >= max_regularisation || iterations_ >= max_iterations) {
            break;
        }
    }
    if (prescribed != nullptr) {
        linalg::combine(step_, 1, step_, 1, *prescribed);
    }
    return regularisation_ > 0;
}

Outcome Newton::solve_constrained(Vector& x, Vector& prescribed, Constraints& constraints, double furthest,
                                  Caution caution, std::optional<int> most_iterations, double first_tolerance) {
    iterations_ = 0;
    regularisation_ = 0;
    if (!evaluate_constrained(constraints, x, 0)) {
        return Outcome::inadmissible;
    }
    bool prescribing = linalg::largest(*scratch_, prescribed) > 0;
    for (int overloaded_iterations = 0;;) {
        // Far from equilibrium, a closed gap says nothing about the load on it.
        overloaded_iterations =
            status_.min_loaded_gap < 0.3 && state_.scaled_residual < 3e4 ? overloaded_iterations + 1 : 0;
        constraints.take_iterate();
        const bool adapted = iterations_ < max_iterations / 2 && constraints.adapt_gaps(iterations_);
        if (adapted || overloaded_iterations == 2) {
            overloaded_iterations = 0;
            if (!adapted) {
                constraints.stiffen();
            }
            evaluate_constrained(constraints, x, 0);
            constraints.take_iterate();
        }
        const bool friction_converged =
            status_.friction_error <= max_friction_error || iterations_ >= max_iterations - 10;
        if (!prescribing && status_.is_safe() && !status_.infeasible && friction_converged &&
            state_.scaled_residual <= (iterations_ == 0 ? first_tolerance : tolerance_factor(iterations_))) {
            if (iterations_ >= max_iterations / 2 || !constraints.refine()) {
                return Outcome::converged;
            }
            evaluate_constrained(constraints, x, 0);
            continue;
        }
        if (iterations_ >= most_iterations.value_or(max_iterations)) {
            return Outcome::not_converged;
        }
        const bool careful = iterations_ >= (caution == Caution::none          ? full_steps
                                             : caution == Caution::line_search ? 1
                                                                               : 0);
        const bool regularised = find_direction(x, prescribing ? &prescribed : nullptr, caution == Caution::accurate);
        const double longest = min(furthest / linalg::largest(*scratch_, step_), problem_->longest_multiple(step_));
        if (!(longest > 0)) {
            return Outcome::not_converged;
        }
        problem_->find_curvature(step_, spare_);
        const bool searched = !prescribing && (careful || regularised);
        const double share = backtrack(
            constraints, x,
            searched ? find_line_minimum(constraints, x, min(longest, regularised ? 8.0 : 1.0)) : min(longest, 1.0));
        if (share == 0) {
            return Outcome::inadmissible;
        }
        prescribing = prescribing && leaves_some(prescribed, share);
    }
}

Relaxation Newton::solve_by_relaxation(Vector& x, Constraints& constraints, double most_work) {
    Relaxation done;
    evaluate_constrained(constraints, x, 0);
    for (iterations_ = 0; iterations_ < max_iterations / 2 && done.work < most_work && !done.converged;) {
        constraints.take_iterate();
        constraints.adapt_gaps(iterations_);
        // The first sweeps are few, since the contact planes will still change. They move every body, since a small
        // force adds up over the time steps. Later ones leave those that are well within the tolerance.
        const Sweeps sweeps =
            problem_->relax(force_, iterations_ > 0 ? 0.3 * max_tolerance_factor : 0, step_, 32 << min(iterations_, 5));
        linalg::combine(trial_, min(problem_->longest_multiple(step_), 1.0), step_, 0, step_);
        problem_->apply_increment(x, trial_);
        std::swap(x, trial_);
        evaluate_constrained(constraints, x, 1);
        ++iterations_;
        ++total_iterations_;
        total_linear_iterations_ += static_cast<std::int64_t>(std::ceil(sweeps.work));
        done = {status_.is_safe() && !status_.infeasible && state_.scaled_residual <= max_tolerance_factor,
                done.work + sweeps.work};
    }
    if (done.converged) {
        constraints.take_iterate();
    }
    return done;
}

bool Newton::solve_dual(Vector& x, Vector& prescribed, Constraints& constraints, double furthest) {
    iterations_ = 0;
    if (!evaluate_constrained(constraints, x, 0)) {
        return false;
    }
    for (bool prescribing = linalg::largest(*scratch_, prescribed) > 0;;) {
        constraints.take_iterate();
        if (constraints.adapt_gaps(iterations_)) {
            evaluate_constrained(constraints, x, 0);
            constraints.take_iterate();
        }
        const double factor = tolerance_factor(iterations_);
        // One step is always taken, since a small force adds up over the time steps.
        if (iterations_ > 0 && !prescribing && status_.is_safe() && state_.scaled_residual <= factor &&
            status_.scaled_law_error <= min(factor, max_law_factor)) {
            return true;
        }
        if (iterations_ == max_dual_iterations ||
            !problem_->find_dual_step(force_, prescribing ? &prescribed : nullptr, step_)) {
            return false;
        }
        ++iterations_;
        ++total_iterations_;
        ++total_linear_iterations_;
        const double longest = furthest / linalg::largest(*scratch_, step_);
        problem_->find_curvature(step_, spare_);
        const double share = longest > 0 ? backtrack(constraints, x, min(longest, 1.0)) : 0;
        if (share == 0) {
            return false;
        }
        prescribing = prescribing && leaves_some(prescribed, share);
    }
}

bool Newton::perturb_if_unstable(Vector& x) {
    problem_->regularise(0);
    if (stability(x) != Stability::unstable) {
        return false;
    }
    const Vector& direction = krylov_.last_direction();
    linalg::combine(x, 1, x, 1e-2 * problem_->extent() / linalg::largest(*scratch_, direction), direction);
    return true;
}

} // namespace pl::dynamics
