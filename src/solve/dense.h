// Dense linear algebra for the solvers, on the host.
#pragma once

#include "base/lists.h"
#include "pliant/math.h"

namespace pl::solve {

/// The inverse of a symmetric matrix, as blocks row by row. Negative eigenvalues are made positive and zero ones are
/// left out, so the result is always a valid preconditioner.
std::vector<Mat3> definite_inverse(const Lists& pattern, std::span<const Mat3> blocks);

/// Of a symmetric tridiagonal matrix. `beside` is the off-diagonal. If it is as long as `diagonal`, its last entry is
/// ignored.
double greatest_eigenvalue(std::span<const double> diagonal, std::span<const double> beside);

/// The smallest eigenvalue of a symmetric matrix, and its unit eigenvector.
std::pair<double, Vec3> least_eigenpair(const Mat3& matrix);

} // namespace pl::solve
