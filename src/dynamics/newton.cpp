#include "dynamics/newton.h"

#include <algorithm>

namespace pl::dynamics {
namespace {

/// A tangent with more is far from any stable equilibrium, and its linear solve would be very slow.
constexpr int most_negative_pivots = 8;

} // namespace

Newton::Newton(Problem& problem, Scratch& scratch, Index size)
    : problem_(&problem), scratch_(&scratch), krylov_(scratch), force_(scratch.executor(), size),
      step_(scratch.executor(), size), trial_(scratch.executor(), size), spare_(scratch.executor(), size),
      start_(scratch.executor()) {}

bool Newton::start(const Vector& x) {
    iterations_ = 0;
    state_ = problem_->evaluate(x, force_);
    return std::isfinite(state_.energy);
}

void Newton::linearise(const Vector& x, bool exact) {
    problem_->linearise(x, exact);
    ++total_iterations_;
    symmetric_ = symmetric_ || problem_->conservative();
    if ((++iterations_ > 2 && !symmetric_) || problem_->conservative()) {
        return;
    }
    // A follower load is often conservative as it is applied, so test the tangent for symmetry: is a.Kb = b.Ka? Taking
    // a and b from products makes them zero at the constrained degrees of freedom.
    const auto free_noise = [&](Vector& to, Index seed) {
        linalg::fill_with_noise(step_, seed);
        problem_->multiply(step_, to);
    };
    free_noise(trial_, 1);
    free_noise(spare_, 2);
    problem_->multiply(trial_, step_);
    const double one_way = linalg::inner(*scratch_, spare_, step_), scale = linalg::inner(*scratch_, trial_, step_);
    problem_->multiply(spare_, step_);
    symmetric_ = abs(linalg::inner(*scratch_, trial_, step_) - one_way) <= 1e-14 * abs(scale);
}

linalg::KrylovResult Newton::solve(const Vector& b, double tolerance, bool stop_if_indefinite) {
    linalg::KrylovDef def{.tolerance = tolerance,
                          .symmetric = symmetric_,
                          .most_negative_pivots = stop_if_indefinite ? 0 : most_negative_pivots};
    linalg::KrylovResult result;
    do {
        def.max_iterations = problem_->max_linear_iterations();
        result = krylov_.solve([&](const Vector& in, Vector& out) { problem_->multiply(in, out); },
                               [&](const Vector& in, Vector& out) { problem_->precondition(in, out); }, b, step_, def);
        total_linear_iterations_ += result.iterations;
    } while (result.iterations == def.max_iterations && result.reduction > tolerance &&
             problem_->improve_preconditioner());
    return result;
}

/// The forcing term of an inexact Newton method: a loose tolerance far from the solution, and a tight one near it.
double Newton::forcing() const {
    constexpr double rough = 1e-2;
    return state_.scaled_residual > 1e5 ? rough : std::clamp(0.3 / state_.scaled_residual, 1e-5, rough);
}

linalg::KrylovResult Newton::full_step(Vector& x, const Vector* prescribed) {
    if (prescribed != nullptr) {
        problem_->multiply(*prescribed, trial_);
        linalg::combine(force_, 1, force_, -1, trial_);
        linalg::combine(x, 1, x, 1, *prescribed);
    }
    const linalg::KrylovResult result = solve(force_, prescribed != nullptr ? 1e-3 : forcing(), false);
    const double slope = problem_->yields() && prescribed == nullptr ? linalg::inner(*scratch_, force_, step_) : 0;
    linalg::combine(x, 1, x, 1, step_);
    state_ = problem_->evaluate(x, force_);
    if (slope > 0) {
        undo_overshoot(x, slope);
    }
    return result;
}

/// Goes back along the step until the force along it is small beside that at its start, which was `first_slope`.
void Newton::undo_overshoot(Vector& x, double first_slope) {
    for (int tries = 0; tries < 8; ++tries) {
        const double slope = linalg::inner(*scratch_, force_, step_);
        if (std::isfinite(state_.energy) && slope > -2 * first_slope) {
            return;
        }
        const double share = std::isfinite(state_.energy) ? max(first_slope / (first_slope - slope), 0.3) : 0.3;
        linalg::combine(x, 1, x, share - 1, step_);
        linalg::combine(step_, share, step_, 0, step_);
        first_slope *= share;
        state_ = problem_->evaluate(x, force_);
    }
}

/// Whether the step is as small as rounding error. The residual may then be noise that no step can remove.
bool Newton::negligible(const Vector& x, const linalg::KrylovResult& result) {
    return result.reduction < 0.1 && state_.scaled_residual < 1e3 &&
           linalg::largest(*scratch_, step_) <= 1e-14 * problem_->extent() + 1e-12 * linalg::largest(*scratch_, x);
}

Outcome Newton::solve_full_steps(Vector& x, const Vector& prescribed) {
    constexpr int max_iterations = 20, max_setbacks = 3;
    if (!start(x)) {
        return Outcome::inadmissible;
    }
    bool prescribing = linalg::largest(*scratch_, prescribed) > 0;
    double least_step = HUGE_VAL;
    for (int setbacks = 0; prescribing || !(state_.scaled_residual <= 1);) {
        if (iterations_ == max_iterations || setbacks == (problem_->yields() ? 3 : 1) * max_setbacks) {
            return Outcome::not_converged;
        }
        linearise(x, false);
        const linalg::KrylovResult result = full_step(x, prescribing ? &prescribed : nullptr);
        if (result.negative_pivots > most_negative_pivots) {
            return Outcome::not_converged;
        }
        if (!std::isfinite(state_.energy)) {
            return Outcome::inadmissible;
        }
        if (!std::exchange(prescribing, false) && negligible(x, result)) {
            break;
        }
        const double step = linalg::largest(*scratch_, step_);
        setbacks += step < least_step ? 0 : 1;
        least_step = iterations_ == 1 ? HUGE_VAL : min(least_step, step);
    }
    return Outcome::converged;
}

Stability Newton::stability(const Vector& x) {
    problem_->linearise(x, true);
    return test_stability();
}

Stability Newton::test_stability() {
    // A solve with a random right-hand side is dominated by the softest modes, and so meets any negative curvature. The
    // tolerance is tight enough to reveal a single mode, which may be a crease in a few elements.
    linalg::fill_with_noise(spare_, 3);
    const linalg::KrylovResult result =
        solve(spare_, min(1e-2, 0.2 / sqrt(static_cast<double>(spare_.size()))), symmetric_);
    if (symmetric_) {
        return result.negative_pivots == 0 ? Stability::stable : Stability::unstable;
    }
    return result.negative_pivots % 2 == 0 ? Stability::stable : Stability::doubtful;
}

/// Moves x along a line to a lower energy, and returns whether it found one.
bool Newton::line_search(Vector& x, const Vector& direction, double length, bool may_lengthen) {
    Problem::State found{};
    const auto gain_at = [&](double distance) {
        linalg::combine(trial_, 1, x, distance, direction);
        found = problem_->evaluate(trial_, force_);
        return state_.energy - found.energy + problem_->work(x, trial_);
    };
    // Near the solution the energy is too flat to show progress, so the residual decides.
    const auto better = [&](double gain) {
        return gain > 0 || (gain > -1e-8 * abs(state_.energy) && found.scaled_residual < 0.9 * state_.scaled_residual);
    };
    double gain = gain_at(length);
    int halvings = 0;
    for (; !better(gain); gain = gain_at(length /= 2)) {
        if (++halvings > 30) {
            state_ = problem_->evaluate(x, force_);
            return false;
        }
    }
    if (may_lengthen && halvings == 0) {
        for (int doublings = 0; doublings < 10; ++doublings) {
            const double further = gain_at(2 * length);
            if (!(further > gain)) {
                break;
            }
            gain = further;
            length *= 2;
        }
        gain_at(length);
    }
    std::swap(x, trial_);
    state_ = found;
    return true;
}

/// Lowers the energy along the direction of negative curvature that the last linear solve found.
bool Newton::follow_negative_curvature(Vector& x) {
    const Vector& direction = krylov_.last_direction();
    const double length =
        1e-4 * (problem_->extent() + 4 * linalg::largest(*scratch_, x)) / linalg::largest(*scratch_, direction);
    return line_search(x, direction, linalg::inner(*scratch_, direction, force_) < 0 ? -length : length, true);
}

/// A body that snaps through becomes stable again. Rubber may first swell to many times its size, but a material that
/// yields does not.
bool Newton::runs_away(const Vector& x, int unstable_iterations) {
    linalg::combine(trial_, 1, x, -1, start_);
    const double travel = linalg::largest(*scratch_, trial_) / problem_->extent();
    return travel > 30 || (problem_->yields() && unstable_iterations >= 50 && travel > 0.1);
}

Outcome Newton::solve_line_search(Vector& x, const Vector& prescribed) {
    constexpr int max_iterations = 200;
    if (start(x) && linalg::largest(*scratch_, prescribed) > 0) {
        linearise(x, true);
        full_step(x, &prescribed);
    }
    if (!std::isfinite(state_.energy)) {
        return Outcome::inadmissible;
    }
    linalg::assign(start_, x);
    int unstable_iterations = 0;
    for (bool at_rest = false; iterations_ < max_iterations;) {
        linearise(x, true);
        if (at_rest || state_.scaled_residual <= 1) {
            if (test_stability() != Stability::unstable || !follow_negative_curvature(x)) {
                return Outcome::converged;
            }
            at_rest = false;
            continue;
        }
        const linalg::KrylovResult result = solve(force_, forcing(), true);
        at_rest = negligible(x, result);
        bool moved = linalg::largest(*scratch_, step_) > 0 && line_search(x, step_, 1, false);
        moved = (result.negative_pivots > 0 && follow_negative_curvature(x)) || moved;
        if (!moved && !at_rest) {
            break;
        }
        unstable_iterations = result.negative_pivots > 0 ? unstable_iterations + 1 : 0;
        if (runs_away(x, unstable_iterations)) {
            return Outcome::runs_away;
        }
    }
    return Outcome::not_converged;
}

} // namespace pl::dynamics
