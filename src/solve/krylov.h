#pragma once

#include "solve/vectors.h"

#include <deque>

namespace pl::solve {

struct KrylovDef {
    double tolerance = 1e-3; ///< The factor by which the residual must fall, in the preconditioner's norm.
    int max_iterations = 1000;
    bool symmetric = true;
    int most_negative_pivots = 1000; ///< The solve stops when it finds more.
};

struct KrylovResult {
    int iterations = 0;
    double reduction = 1;    ///< The factor by which the residual fell.
    int negative_pivots = 0; ///< The number of directions of negative curvature.
};

/// Preconditioned conjugate gradients. Each direction is explicitly made conjugate to the previous one. For an
/// unsymmetric matrix the same loop keeps more directions, and is then the truncated orthogonalisation method (Saad
/// 2003, section 6.4.2). Only scalars are copied from the device.
class Krylov {
public:
    explicit Krylov(Scratch& scratch) : scratch_(&scratch), residual_(scratch.executor()) {}

    /// Starts from x = 0. The preconditioner is positive definite.
    KrylovResult solve(Operator matrix, Operator precondition, const Vector& b, Vector& x, const KrylovDef& def);

    /// If the solve stopped because the matrix is indefinite, this is a direction of negative curvature.
    const Vector& last_direction() const { return directions_.front().along; }

private:
    struct Direction {
        Vector along, image;
        double curvature = 0;
    };

    /// Storage for a new direction, in front of the `kept` most recent ones.
    Direction& next_direction(std::size_t kept);

    Scratch* scratch_;
    Vector residual_;
    std::deque<Direction> directions_; ///< The latest first.
};

} // namespace pl::solve
