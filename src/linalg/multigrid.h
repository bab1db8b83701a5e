#pragma once

#include "linalg/block_matrix.h"

namespace pl::linalg {

struct RowProducts;

/// Algebraic multigrid by smoothed aggregation (Vanek, Mandel and Brezina 1996), for a symmetric matrix whose nodes are
/// points in space and whose near null space is their rigid body modes. Each coarse node has two rows of blocks: a
/// translation and a rotation. An unknown whose row and column are zero stays zero. A cycle is positive definite even
/// if the matrix is not.
class Multigrid {
public:
    /// The pattern must be symmetric, and include the diagonal.
    Multigrid(Scratch& scratch, Lists pattern, Index rows_per_node = 1);
    ~Multigrid();

    /// Fill these two, then call `update`. The first call also chooses the aggregates, which are then kept.
    BlockMatrix& matrix() { return matrix_; }
    Vector& points() { return points_; }
    /// `degree` is that of the smoother's polynomial.
    void update(int degree);

    /// One V-cycle for matrix x = b.
    void cycle(const Vector& b, Vector& x);

    /// The aggregate of each node, level by level. Empty before the first `update`.
    std::vector<Index> groups() const;
    /// Restores the `groups` of a Multigrid with the same pattern.
    void regroup(std::span<const Index> groups);

private:
    struct Coarsening;
    struct Passes;

    void update_levels(int degree);
    void list_passes(RowProducts first, Vec3* x, int depth, Passes& passes) const;

    Scratch* scratch_;
    Index rows_per_node_;
    BlockMatrix matrix_;
    Vector points_;
    // The coarsest level has only the inverse and a right-hand side, and the others only the coarsening.
    BlockMatrix inverse_;
    Vector b_;
    std::unique_ptr<Coarsening> coarsening_;
    std::unique_ptr<Passes> passes_; ///< Only the finest level has them.
};

} // namespace pl::linalg
