#pragma once

#include "linalg/vectors.h"

namespace pl::linalg {

/// Block Jacobi with fourth-kind Chebyshev acceleration (Lottes 2023), which needs only the largest eigenvalue and
/// tolerates a poor estimate of it. The matrix may be indefinite, and may have rows of zeros.
class Smoother {
public:
    Smoother(Scratch& scratch, Index size);

    /// Fill this with the matrix's diagonal blocks, and call `update`, which leaves their inverses there.
    Buffer<Mat3>& diagonal() { return diagonal_; }
    void update(Operator matrix, int degree);

    /// A bound on the spectral radius of the inverse diagonal times the matrix.
    double radius() const { return radius_; }

    /// One level of a V-cycle for matrix x = b: smooths from zero, adds the coarse correction that `correct` finds for
    /// the residual, and smooths again.
    void cycle(Operator matrix, Operator correct, const Vector& b, Vector& x);

private:
    void smooth(Operator matrix, const Vector& b, Vector& x, bool from_zero);
    double estimate_radius(Operator matrix);

    Scratch* scratch_;
    int degree_ = 1;
    double radius_ = 1;
    Buffer<Mat3> diagonal_;
    Vector product_, change_;
    Vector current_, last_; ///< Of the Lanczos iteration. They are kept, since a GPU must stop to free memory.
};

} // namespace pl::linalg
