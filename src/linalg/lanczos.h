// The spectral radius of a symmetric matrix times the inverses of its diagonal blocks, by a few Lanczos iterations.
#pragma once

#include "linalg/block_matrix.h"

#include <array>

namespace pl::linalg {

/// Working memory, each of the matrix's size.
using LanczosVectors = std::array<Vector, 4>;

double estimate_radius(Scratch& scratch, Operator matrix, const Mat3* inverses, LanczosVectors& vectors);
/// On a GPU this is one launch for a small matrix.
double estimate_radius(Scratch& scratch, const BlockMatrix& matrix, const Mat3* inverses, LanczosVectors& vectors);

} // namespace pl::linalg
