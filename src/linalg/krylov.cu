#include "linalg/krylov.h"

#include "linalg/sum_and_use.cuh"

#include <algorithm>
#include <cfloat>

namespace pl::linalg {
namespace {

constexpr int unsymmetric_memory = 20;

} // namespace

struct KrylovState {
    KrylovResult result;
    double first = 0; ///< The square of the first residual's norm.
    double step = 0;
    unsigned finished = 0; ///< See sum_and_use.
    // An iteration that has begun counts even if it breaks down. Those that are queued after the last change nothing.
    bool running = true, takes_step = false, bad_curvature = false;
    bool padding[1]{}; ///< See Batch::download.
};

/// What makes a new direction conjugate to the earlier ones. Each of those has a place, which it keeps.
struct KrylovHistory {
    double shares[unsymmetric_memory]; ///< Of each, the oldest first, in the new direction.
    /// Row i has the inner products of direction i with its own image and with those of older directions.
    double curvatures[unsymmetric_memory + 1][unsymmetric_memory + 1];
};

namespace {

struct StartKrylov {
    KrylovState* state;
    const Vec3* b;
    Vec3 *residual, *x;
    Index size;

    PL_HD void operator()(Index i) const {
        if (i == 0) {
            *state = {};
        }
        if (i < size) {
            residual[i] = b[i];
            x[i] = {};
        }
    }
};

template <int Count>
struct Sums {
    double of[Count]{};

    PL_HD friend Sums operator+(Sums a, const Sums& b) {
        PL_UNROLL
        for (int k = 0; k < Count; ++k) {
            a.of[k] += b.of[k];
        }
        return a;
    }
};

/// The new direction, and up to `Memory` earlier ones, the oldest first.
template <int Memory>
struct Directions {
    KrylovState* state;
    KrylovHistory* history;
    int iteration, kept;
    const Vec3* residual;
    Vec3 *along, *image;
    const Vec3 *earlier_along[Memory]{}, *earlier_image[Memory]{};

    /// For k = kept, that of the new direction.
    PL_HD int place(int k) const { return (iteration - kept + k) % (Memory + 1); }
};

/// Finds the residual's norm, and the new direction's share of each earlier one. Those are the shares of modified
/// Gram-Schmidt, but from one pass and a triangular solve (Swirydowicz et al. 2021).
template <int Memory>
struct TakeShares : Directions<Memory> {
    PL_HD Sums<Memory + 1> term(Index i) const {
        Sums<Memory + 1> terms;
        terms.of[Memory] = dot(this->residual[i], this->along[i]);
        PL_UNROLL
        for (int k = 0; k < Memory; ++k) {
            terms.of[k] = k < this->kept ? dot(this->earlier_along[k][i], this->image[i]) : 0;
        }
        return terms;
    }

    PL_HD void use(const Sums<Memory + 1>& sums) const {
        KrylovState& now = *this->state;
        now.takes_step = now.bad_curvature = false;
        if (now.running) {
            const double squared = abs(sums.of[Memory]);
            now.first = now.result.iterations++ == 0 ? squared : now.first;
            now.result.reduction = squared == 0 ? 0 : sqrt(squared / now.first);
            // Below this the residual is rounding error, whose curvature could have either sign.
            now.running = !(now.result.reduction < 1e-13);
        }
        double* shares = this->history->shares;
        PL_UNROLL
        for (int k = 0; k < Memory; ++k) {
            shares[k] = now.running ? sums.of[k] : 0;
        }
        for (int k = 0; now.running && k < this->kept; ++k) {
            const double* curvatures = this->history->curvatures[this->place(k)];
            for (int older = 0; older < k; ++older) {
                shares[k] -= shares[older] * curvatures[this->place(older)];
            }
            shares[k] /= curvatures[this->place(k)];
        }
    }
};

/// Makes the direction conjugate to the earlier ones, and finds the step from its curvature and slope. The slope is
/// computed again, since nearly all of it may have cancelled.
template <int Memory>
struct FindStep : Directions<Memory> {
    KrylovDef def;

    PL_HD Sums<Memory + 1> term(Index i) const {
        Vec3 new_along = this->along[i], new_image = this->image[i];
        PL_UNROLL
        for (int k = 0; k < Memory; ++k) {
            if (k < this->kept) {
                new_along -= this->history->shares[k] * this->earlier_along[k][i];
                new_image -= this->history->shares[k] * this->earlier_image[k][i];
            }
        }
        this->along[i] = new_along;
        this->image[i] = new_image;
        Sums<Memory + 1> terms;
        terms.of[0] = dot(this->residual[i], new_along);
        terms.of[1] = dot(new_along, new_image);
        PL_UNROLL
        for (int age = 1; age < Memory; ++age) { // The oldest that can be kept is not needed again.
            terms.of[1 + age] = age <= this->kept ? dot(new_along, this->earlier_image[this->kept - age][i]) : 0;
        }
        return terms;
    }

    PL_HD void use(const Sums<Memory + 1>& sums) const {
        KrylovState& now = *this->state;
        if (!now.running) {
            return;
        }
        PL_UNROLL
        for (int age = 0; age < Memory; ++age) {
            if (age <= this->kept) {
                this->history->curvatures[this->place(this->kept)][this->place(this->kept - age)] = sums.of[1 + age];
            }
        }
        const double slope = sums.of[0], curvature = sums.of[1];
        now.result.negative_pivots += curvature < 0 ? 1 : 0;
        now.takes_step = abs(curvature) >= DBL_MIN && abs(curvature) <= DBL_MAX &&
                         now.result.negative_pivots <= def.most_negative_pivots;
        now.bad_curvature = !now.takes_step;
        now.step = now.takes_step ? slope / curvature : 0;
        now.running = now.takes_step && now.result.reduction > def.tolerance;
    }
};

struct TakeStep {
    const KrylovState* state;
    const Vec3 *along, *image;
    Vec3 *x, *residual;

    PL_HD void operator()(Index i) const {
        if (const double step = state->step; state->takes_step) {
            x[i] += step * along[i];
            residual[i] -= step * image[i];
        } else if (state->bad_curvature) {
            residual[i] = along[i];
        }
    }
};

/// The logarithm of the residual's fall in one iteration, or 0 if it has not fallen. The first only measures it.
double rate_of(const KrylovResult& result) {
    return result.iterations > 1 && result.reduction < 1
               ? std::log(max(result.reduction, DBL_EPSILON)) / (result.iterations - 1)
               : 0;
}

/// How many iterations a GPU is given before the next test: those that the rate says are left. After two tests, they
/// are enough that there is only one more in 8 iterations.
int iterations_to_queue(const KrylovResult& so_far, double rate, double tolerance, int tests) {
    const double left = rate < 0 ? std::log(tolerance / so_far.reduction) / rate + (tests == 0 ? 1 : 0) : 8;
    return max(static_cast<int>(std::clamp(std::ceil(left), 2.0, 16.0)), 8 * (tests - 1) - so_far.iterations);
}

} // namespace

Krylov::Direction& Krylov::next_direction(std::size_t kept) {
    if (directions_.size() <= kept) {
        Executor& executor = scratch_->executor();
        return directions_.emplace_front(Vector(executor, residual_.size()), Vector(executor, residual_.size()));
    }
    Direction oldest = std::move(directions_.back());
    directions_.pop_back();
    return directions_.emplace_front(std::move(oldest));
}

template <int Memory>
void Krylov::iterate(Operator matrix, Operator precondition, Vector& x, const KrylovDef& def, int iteration,
                     KrylovState* state, KrylovHistory* history) {
    const int kept = min(iteration, Memory);
    const Index size = size_of(residual_);
    Direction& direction = next_direction(kept);
    precondition(residual_, direction.along);
    matrix(direction.along, direction.image);

    Directions<Memory> all{
        state, history, iteration, kept, residual_.data(), direction.along.data(), direction.image.data()};
    for (int k = 0; k < kept; ++k) {
        all.earlier_along[k] = directions_[kept - k].along.data();
        all.earlier_image[k] = directions_[kept - k].image.data();
    }
    sum_and_use(*scratch_, size, TakeShares<Memory>{all}, &state->finished);
    sum_and_use(*scratch_, size, FindStep<Memory>{all, def}, &state->finished);
    for_each(x.executor(), size, TakeStep{state, all.along, all.image, x.data(), residual_.data()});
}

KrylovResult Krylov::solve(Operator matrix, Operator precondition, const Vector& b, Vector& x, const KrylovDef& def) {
    Executor& executor = scratch_->executor();
    const auto loan = scratch_->borrow<KrylovState>(1);
    residual_.reset(b.size());
    for_each(executor, max(size_of(b), Index{1}),
             StartKrylov{loan.data(), b.data(), residual_.data(), x.data(), size_of(b)});
    const auto history = scratch_->borrow<KrylovHistory>(1);
    const auto iterate_once = def.symmetric ? &Krylov::iterate<1> : &Krylov::iterate<unsymmetric_memory>;
    KrylovState state;
    for (int tests = 0;
         state.running && state.result.iterations < def.max_iterations && state.result.reduction > def.tolerance;
         ++tests) {
        const int first = state.result.iterations;
        const int count = executor.on_gpu() ? iterations_to_queue(state.result, rate_, def.tolerance, tests) : 1;
        for (int iteration = first; iteration < min(first + count, def.max_iterations); ++iteration) {
            (this->*iterate_once)(matrix, precondition, x, def, iteration, loan.data(), history.data());
        }
        state = executor.read(loan.data());
        rate_ = rate_of(state.result);
    }
    return state.result;
}

} // namespace pl::linalg
