#include "linalg/krylov.h"

#include "exec/sum_on_device.cuh"
#include "linalg/two_products.h"

#include <algorithm>
#include <cfloat>

namespace pl::linalg {
namespace {

constexpr int unsymmetric_memory = 20;

} // namespace

struct KrylovState {
    KrylovResult result;
    double first = 0; ///< The square of the first residual's norm.
    double share = 0, step = 0;
    double curvatures[unsymmetric_memory + 1]{};
    // An iteration that has begun counts even if it breaks down. Those that are queued after the last change nothing.
    bool running = true, takes_step = false, bad_curvature = false;
    bool padding[5]{}; ///< See Batch::download.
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

/// Takes the residual's norm if it `begins` an iteration, and the new direction's share of an earlier one.
struct TakeShare {
    KrylovState* state;
    bool begins;
    int earlier; ///< Its place among the curvatures, or -1.

    PL_HD void operator()(const TwoSums& sums) const {
        KrylovResult& result = state->result;
        if (begins) {
            state->takes_step = state->bad_curvature = false;
        }
        if (begins && state->running) {
            const double squared = abs(sums.first);
            state->first = result.iterations++ == 0 ? squared : state->first;
            result.reduction = squared == 0 ? 0 : sqrt(squared / state->first);
            // Below this the residual is rounding error, whose curvature could have either sign.
            state->running = !(result.reduction < 1e-13);
        }
        state->share = earlier >= 0 && state->running ? sums.second / state->curvatures[earlier] : 0;
    }
};

struct MakeConjugate {
    const KrylovState* state;
    const Vec3 *earlier_along, *earlier_image;
    Vec3 *along, *image;

    PL_HD void operator()(Index i) const {
        const double share = state->share;
        along[i] -= share * earlier_along[i];
        image[i] -= share * earlier_image[i];
    }
};

/// From the direction's curvature and slope.
struct FindStep {
    KrylovState* state;
    int place;
    KrylovDef def;

    PL_HD void operator()(const TwoSums& sums) const {
        if (!state->running) {
            return;
        }
        KrylovResult& result = state->result;
        const double curvature = state->curvatures[place] = sums.first;
        result.negative_pivots += curvature < 0 ? 1 : 0;
        state->takes_step = abs(curvature) >= DBL_MIN && abs(curvature) <= DBL_MAX &&
                            result.negative_pivots <= def.most_negative_pivots;
        state->bad_curvature = !state->takes_step;
        state->step = state->takes_step ? sums.second / curvature : 0;
        state->running = state->takes_step && result.reduction > def.tolerance;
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

/// How many iterations a GPU may be given before the next test. One too many costs far more than a wait, so these are
/// half of those that the rate so far says are left. The first only measures the residual.
int iterations_to_queue(const KrylovResult& so_far, double tolerance) {
    if (so_far.iterations < 2) {
        return 2;
    }
    const double left = (so_far.iterations - 1) * (std::log(tolerance) / std::log(so_far.reduction) - 1);
    const double most = min(so_far.iterations, 8);
    return static_cast<int>(so_far.reduction < 1 && left / 2 < most ? max(std::ceil(left / 2), 1.0) : most);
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

void Krylov::iterate(Operator matrix, Operator precondition, Vector& x, const KrylovDef& def, int iteration,
                     KrylovState* state) {
    const int memory = def.symmetric ? 1 : unsymmetric_memory, kept = min(iteration, memory);
    const auto place_of = [&](int age) { return (iteration - age) % (memory + 1); };
    const Index size = size_of(residual_);
    Direction& direction = next_direction(kept);
    precondition(residual_, direction.along);
    matrix(direction.along, direction.image);
    Vec3 *along = direction.along.data(), *image = direction.image.data(), *residual = residual_.data();

    if (kept == 0) {
        sum_on_device(*scratch_, size, TwoProducts{residual, along, nullptr, nullptr}, TakeShare{state, true, -1});
    }
    for (int age = kept; age > 0; --age) {
        const Direction& earlier = directions_[age];
        sum_on_device(*scratch_, size,
                      TwoProducts{age == kept ? residual : nullptr, along, earlier.along.data(), image},
                      TakeShare{state, age == kept, place_of(age)});
        for_each(x.executor(), size, MakeConjugate{state, earlier.along.data(), earlier.image.data(), along, image});
    }
    // The slope is computed again, since making the direction conjugate may have cancelled nearly all of it.
    sum_on_device(*scratch_, size, TwoProducts{along, image, residual, along}, FindStep{state, place_of(0), def});
    for_each(x.executor(), size, TakeStep{state, along, image, x.data(), residual});
}

KrylovResult Krylov::solve(Operator matrix, Operator precondition, const Vector& b, Vector& x, const KrylovDef& def) {
    Executor& executor = scratch_->executor();
    const auto loan = scratch_->borrow<KrylovState>(1);
    residual_.reset(b.size());
    for_each(executor, max(size_of(b), Index{1}),
             StartKrylov{loan.data(), b.data(), residual_.data(), x.data(), size_of(b)});
    KrylovState state;
    while (state.running && state.result.iterations < def.max_iterations && state.result.reduction > def.tolerance) {
        const int first = state.result.iterations;
        const int count = executor.on_gpu() ? iterations_to_queue(state.result, def.tolerance) : 1;
        for (int iteration = first; iteration < min(first + count, def.max_iterations); ++iteration) {
            iterate(matrix, precondition, x, def, iteration, loan.data());
        }
        state = executor.read(loan.data());
    }
    return state.result;
}

} // namespace pl::linalg
