// The part of Newton that searches among obstacles.
#include "solve/newton.h"

#include <algorithm>

namespace pl::solve {
namespace {

/// Whole steps let many contacts open and close at once. After this many, each step stops where the force turns.
constexpr int whole_steps = 8, max_iterations = 80;

/// A few contacts that flicker may keep the last digits from settling, so a long search asks for less: at most this
/// many times less.
constexpr double most_allowance = 100;

/// Friction's limits lag behind the normal forces. Only a search that is about to fail may end with more lag than this.
constexpr double most_unruly = 0.02;

double allowance(int iterations) {
    return std::clamp(std::pow(1.5, iterations - 5), 1.0, most_allowance);
}

} // namespace

bool Newton::try_among(Obstacles& obstacles, const Vector& x, double stride) {
    encounter_ = obstacles.sense(x, stride);
    state_ = problem_->evaluate(x, force_);
    return std::isfinite(state_.energy);
}

/// Takes as much of the step as is allowed, and returns that share, or 0.
double Newton::stride(Obstacles& obstacles, Vector& x, double share) {
    for (int halvings = 0; halvings < 12; ++halvings, share /= 2) {
        combine(trial_, 1, x, share, step_);
        if (try_among(obstacles, trial_, share)) {
            std::swap(x, trial_);
            return share;
        }
    }
    return 0;
}

/// The share of the step, up to `longest`, at which the force along it has about vanished. Beyond a new contact that
/// force is a steep straight line, so two tries there find the place.
double Newton::find_turn(Obstacles& obstacles, const Vector& x, double longest) {
    const double first = inner(*scratch_, force_, step_);
    double short_of = 0, beyond = HUGE_VAL, slope_beyond = NAN, share = min(1.0, longest);
    for (int tries = 0; tries < 10; ++tries) {
        combine(trial_, 1, x, share, step_);
        const double slope = try_among(obstacles, trial_, 0) ? inner(*scratch_, force_, step_) : NAN;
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

/// Sets the step, with as little bracing as keeps the tangent definite. Returns whether any was needed.
bool Newton::aim(const Vector& x, const Vector* shift) {
    constexpr double least_bracing = 1.0 / 16, most_bracing = 4;
    for (bracing_ = bracing_ > least_bracing ? bracing_ / 2 : 0;; bracing_ = max(4 * bracing_, 2 * least_bracing)) {
        problem_->brace(bracing_);
        linearise(x, iterations_ >= whole_steps || bracing_ > 0);
        assign(trial_, force_);
        if (shift != nullptr) {
            problem_->multiply(*shift, spare_);
            combine(trial_, 1, force_, -1, spare_);
        }
        // While contacts still open and close, an exact step is no better than a rough one.
        const bool rough = iterations_ > 3 && state_.imbalance > 2e3;
        const KrylovResult result = solve(trial_, shift != nullptr ? 1e-3 : rough ? 0.1 : 0.02, true);
        if (result.negative_pivots == 0 || bracing_ >= most_bracing || iterations_ >= max_iterations) {
            break;
        }
    }
    if (shift != nullptr) {
        combine(step_, 1, step_, 1, *shift);
    }
    return bracing_ > 0;
}

Outcome Newton::skirt(Vector& x, Vector& shift, Obstacles& obstacles, double furthest, bool groping) {
    iterations_ = 0;
    bracing_ = 0;
    if (!try_among(obstacles, x, 0)) {
        return Outcome::forbidden;
    }
    bool shifting = largest(*scratch_, shift) > 0;
    for (int pressed = 0;;) {
        // Far from a balance, a gap that has closed says nothing of the load on it.
        pressed = encounter_.loaded < 0.3 && state_.imbalance < 3e4 ? pressed + 1 : 0;
        obstacles.pass();
        if (pressed == 2) {
            pressed = 0;
            obstacles.stiffen();
            try_among(obstacles, x, 0);
            obstacles.pass();
        }
        const bool lawful = encounter_.unruly <= most_unruly || iterations_ >= max_iterations - 10;
        if (!shifting && encounter_.is_safe() && lawful && state_.imbalance <= allowance(iterations_)) {
            return Outcome::balanced;
        }
        if (iterations_ >= max_iterations) {
            return Outcome::lost;
        }
        const bool careful = groping || iterations_ >= whole_steps;
        const bool braced = aim(x, shifting ? &shift : nullptr);
        const double longest = furthest / largest(*scratch_, step_);
        if (!(longest > 0)) {
            return Outcome::lost;
        }
        const bool searched = !shifting && (careful || braced);
        const double share = stride(
            obstacles, x, searched ? find_turn(obstacles, x, min(longest, braced ? 8.0 : 1.0)) : min(longest, 1.0));
        if (share == 0) {
            return Outcome::forbidden;
        }
        if (shifting) {
            combine(shift, 1 - share, shift, 0, shift);
            shifting = share < 1;
        }
    }
}

bool Newton::topple(Vector& x) {
    problem_->brace(0);
    if (stability(x) != Stability::unstable) {
        return false;
    }
    const Vector& direction = krylov_.last_direction();
    combine(x, 1, x, 1e-2 * problem_->extent() / largest(*scratch_, direction), direction);
    return true;
}

} // namespace pl::solve
