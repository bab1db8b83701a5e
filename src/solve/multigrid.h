#pragma once

#include "solve/block_matrix.h"

namespace pl::solve {

/// Smoothed aggregation (Vanek, Mandel and Brezina 1996) for a symmetric matrix whose nodes are points in space, and
/// whose softest modes are their rigid motions. Each coarse node has two rows of blocks: a translation and a rotation.
/// Rows and columns of zeros are unknowns that stay zero. A cycle is positive definite even if the matrix is not.
class Multigrid {
public:
    /// The pattern is symmetric, and has its diagonal.
    Multigrid(Scratch& scratch, Lists pattern, Index rows_per_node = 1);
    ~Multigrid();

    /// Fill these two, then call `update`. The first call also chooses the groups, which are then kept.
    BlockMatrix& matrix() { return matrix_; }
    Vector& points() { return points_; }
    /// `degree` is the smoother's.
    void update(int degree = 3);

    /// Roughly solves matrix x = b.
    void cycle(const Vector& b, Vector& x);

    /// The group of each node at each level in turn, or nothing before they are chosen.
    std::vector<Index> groups() const;
    /// Takes those of another with the same pattern.
    void regroup(std::span<const Index> groups);

private:
    struct Coarsening;

    Scratch* scratch_;
    Index rows_per_node_;
    BlockMatrix matrix_;
    Vector points_;
    // The coarsest level has the first of these, and the others the second.
    BlockMatrix inverse_;
    std::unique_ptr<Coarsening> coarsening_;
};

} // namespace pl::solve
