// Sparse matrices of 3x3 blocks. Sparsity patterns are found once, on the host. Values are computed on the device.
#pragma once

#include "exec/device_lists.h"
#include "linalg/vectors.h"

namespace pl::linalg {

/// The view of a BlockMatrix that kernels use.
struct BlockRows {
    const Index* starts;
    const Index* columns;
    Mat3* blocks;

    /// The block must be in the pattern.
    PL_HD Mat3& at(Index row, Index column) const {
        return blocks[starts[row] + lower_bound(columns + starts[row], starts[row + 1] - starts[row], column)];
    }

    PL_HD Vec3 times(Index row, const Vec3* x) const {
        Vec3 sum;
        for (Index k = starts[row]; k < starts[row + 1]; ++k) {
            sum += blocks[k] * x[columns[k]];
        }
        return sum;
    }

    PL_HD void clear(Index row) const {
        for (Index k = starts[row]; k < starts[row + 1]; ++k) {
            blocks[k] = {};
        }
    }
};

class BlockMatrix {
public:
    /// `pattern` lists each row's columns, ascending. The values are undefined at first.
    explicit BlockMatrix(Executor& executor, Lists pattern = {})
        : pattern_(std::move(pattern)), lists_(executor, pattern_), blocks_(executor, pattern_.items.size()) {}

    Index size() const { return pattern_.size(); }
    const Lists& pattern() const { return pattern_; }
    BlockRows rows() const { return {lists_.view().starts, lists_.view().items, blocks_.data()}; }

    Buffer<Mat3>& blocks() { return blocks_; }
    const Buffer<Mat3>& blocks() const { return blocks_; }

private:
    Lists pattern_;
    DeviceLists lists_;
    Buffer<Mat3> blocks_;
};

/// The sparsity pattern of the product a b. `columns` is the number of columns of b.
Lists product_pattern(const Lists& a, const Lists& b, Index columns);
Lists transposed_pattern(const Lists& pattern, Index columns);

// In these, `to` already has the right pattern or size.
void multiply(const BlockMatrix& a, const BlockMatrix& b, BlockMatrix& to);
void transpose(const BlockMatrix& a, BlockMatrix& to);
void multiply(const BlockMatrix& a, const Vector& x, Vector& to);

} // namespace pl::linalg
