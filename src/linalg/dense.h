// Dense linear algebra for the solvers, on the host.
#pragma once

#include "base/lists.h"
#include "pliant/math.h"

namespace pl::linalg {

/// The inverse of a symmetric matrix, as blocks row by row. Negative eigenvalues are made positive and zero ones are
/// left out, so the result is always a valid preconditioner.
std::vector<Mat3> definite_inverse(const Lists& pattern, std::span<const Mat3> blocks);

/// Of a symmetric tridiagonal matrix. `beside` is the off-diagonal. If it is as long as `diagonal`, its last entry is
/// ignored.
double greatest_eigenvalue(std::span<const double> diagonal, std::span<const double> beside);

/// The smallest eigenvalue of a symmetric matrix, and its unit eigenvector.
std::pair<double, Vec3> least_eigenpair(const Mat3& matrix);

/// A symmetric matrix of 6 by 6, as its blocks.
struct Mat6 {
    Mat3 first, between, last; ///< `between` is above the diagonal.

    PL_HD friend Mat6 operator+(const Mat6& a, const Mat6& b) {
        return {a.first + b.first, a.between + b.between, a.last + b.last};
    }
    PL_HD friend Mat6 operator*(double s, const Mat6& a) { return {s * a.first, s * a.between, s * a.last}; }
};

/// The sum of v v^T over the solutions of stiffness v = value mass v whose value is below `limit`, with v^T mass v = 1.
Mat6 soft_modes(const Mat6& stiffness, const Mat6& mass, double limit);

} // namespace pl::linalg
