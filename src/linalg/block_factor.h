// A sparse L D L^T factor for a matrix of many small, separate parts, each of which is the work of one thread.
#pragma once

#include "linalg/block_matrix.h"

namespace pl::linalg {

/// It is for preconditioning, so there is no pivoting, and negative pivots are made positive.
class BlockFactor {
public:
    /// The pattern must be symmetric, and include the diagonal.
    BlockFactor(Executor& executor, const Lists& pattern);

    /// The matrix has that pattern.
    void factorise(const BlockMatrix& matrix);
    /// These have an entry for each row. An unknown whose row is zero gets zero.
    void solve(const Vec3* b, Vec3* x) const;

private:
    struct Elimination;
    BlockFactor(Executor& executor, Elimination elimination);

    Buffer<Index> order_, places_; ///< The matrix's row at each place in the order of elimination, and the reverse.
    Buffer<Index> starts_;         ///< The first place of each part, and then the end.
    BlockMatrix upper_;            ///< D L^T by places, with the inverse of D on the diagonal.
};

} // namespace pl::linalg
