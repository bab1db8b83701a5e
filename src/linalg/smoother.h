#pragma once

#include "linalg/cycle_step.h"
#include "linalg/lanczos.h"

namespace pl::linalg {

/// Block Jacobi with fourth-kind Chebyshev acceleration (Lottes 2023), which needs only the largest eigenvalue and
/// tolerates a poor estimate of it. The matrix may be indefinite, and may have rows of zeros.
class Smoother {
public:
    Smoother(Scratch& scratch, Index size);

    /// Fill this with the matrix's diagonal blocks, and call `update`, which leaves their inverses there.
    Buffer<Mat3>& diagonal() { return diagonal_; }
    void update(Operator matrix, int degree);
    /// This one finds the diagonal itself.
    void update(const BlockMatrix& matrix, int degree);

    /// A bound on the spectral radius of the inverse diagonal times the matrix.
    double radius() const { return radius_; }

    /// One level of a V-cycle for x, pass by pass: it smooths from zero, adds the coarse correction for the step's
    /// `residual`, and smooths again.
    int pass_count() const { return 2 * degree_ + 2; }
    CycleStep step(int pass, Vec3* x) const;

private:
    Scratch* scratch_;
    int degree_ = 1;
    double radius_ = 1;
    Buffer<Mat3> diagonal_;
    LanczosVectors vectors_; ///< A cycle has its residual and its changes in three of them.
};

} // namespace pl::linalg
