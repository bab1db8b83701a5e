#include "solve/krylov.h"

namespace pl::solve {

Krylov::Direction& Krylov::next_direction(std::size_t kept) {
    if (directions_.size() <= kept) {
        Executor& executor = scratch_->executor();
        return directions_.emplace_front(Vector(executor, residual_.size()), Vector(executor, residual_.size()));
    }
    Direction oldest = std::move(directions_.back());
    directions_.pop_back();
    return directions_.emplace_front(std::move(oldest));
}

KrylovResult Krylov::solve(Operator matrix, Operator precondition, const Vector& b, Vector& x, const KrylovDef& def) {
    const int memory = def.symmetric ? 1 : 20;
    assign(residual_, b);
    x.zero();
    KrylovResult result;
    double first = 0;
    while (result.iterations < def.max_iterations && result.reduction > def.tolerance) {
        const int kept = min(result.iterations++, memory);
        auto& [along, image, curvature] = next_direction(kept);
        precondition(residual_, along);
        const double squared = abs(inner(*scratch_, residual_, along));
        first = kept == 0 ? squared : first;
        result.reduction = squared == 0 ? 0 : sqrt(squared / first);
        if (result.reduction < 1e-13) { // The residual is rounding error, whose curvature could have either sign.
            break;
        }

        matrix(along, image);
        for (int age = kept; age > 0; --age) {
            const Direction& earlier = directions_[age];
            const double share = inner(*scratch_, earlier.along, image) / earlier.curvature;
            combine(along, 1, along, -share, earlier.along);
            combine(image, 1, image, -share, earlier.image);
        }
        curvature = inner(*scratch_, along, image);
        result.negative_pivots += curvature < 0 ? 1 : 0;
        if (!std::isnormal(curvature) || result.negative_pivots > def.most_negative_pivots) {
            break;
        }
        // The slope is computed again, since making the direction conjugate may have cancelled nearly all of it.
        const double step = inner(*scratch_, residual_, along) / curvature;
        combine(x, 1, x, step, along);
        combine(residual_, 1, residual_, -step, image);
    }
    return result;
}

} // namespace pl::solve
