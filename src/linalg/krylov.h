#pragma once

#include "linalg/vectors.h"

#include <deque>

namespace pl::linalg {

struct KrylovDef {
    double tolerance = 1e-3; ///< The factor by which the residual must fall, in the preconditioner's norm.
    int max_iterations = 1000;
    bool symmetric = true;
    int most_negative_pivots = 1000; ///< The solve stops when it finds more.
};

struct KrylovResult {
    double reduction = 1; ///< The factor by which the residual fell.
    int iterations = 0;
    int negative_pivots = 0; ///< The number of directions of negative curvature.
};

/// The scalars of a solve.
struct KrylovHistory;
struct KrylovState;

/// Preconditioned conjugate gradients. Each direction is explicitly made conjugate to the previous one. For an
/// unsymmetric matrix the same loop keeps more directions, and is then the truncated orthogonalisation method (Saad
/// 2003, section 6.4.2). The scalars stay on the device, which also decides when to stop. A GPU is given several
/// iterations at a time, so the operators may be called again after the last, to no effect.
class Krylov {
public:
    explicit Krylov(Scratch& scratch) : scratch_(&scratch), residual_(scratch.executor()) {}

    /// Starts from x = 0. The preconditioner is positive definite.
    KrylovResult solve(Operator matrix, Operator precondition, const Vector& b, Vector& x, const KrylovDef& def);

    /// If the solve stopped because the matrix is indefinite, this is a direction of negative curvature.
    const Vector& last_direction() const { return residual_; }

    /// Makes the number of calls of the operators independent of earlier solves.
    void drop_caches() { rate_ = 0; }

private:
    struct Direction {
        Vector along, image;
    };

    /// Storage for a new direction, in front of the `kept` most recent ones.
    Direction& next_direction(std::size_t kept);
    template <int Memory>
    void iterate(Operator matrix, Operator precondition, Vector& x, const KrylovDef& def, int iteration,
                 KrylovState* state, KrylovHistory* history);

    Scratch* scratch_;
    Vector residual_;                  ///< A direction whose curvature stops the solve takes its place.
    std::deque<Direction> directions_; ///< The latest first.
    double rate_ = 0;                  ///< Of convergence, when last tested.
};

} // namespace pl::linalg
