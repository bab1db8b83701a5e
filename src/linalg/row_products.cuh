// The products of a sparse matrix with a vector, row by row, and how a GPU's threads share them.
#pragma once

#include "linalg/block_matrix.h"
#include "linalg/cycle_step.h"
#include "pliant/exec/for_each.cuh"

#if PLIANT_CUDA
#include "pliant/exec/cuda/scan.cuh"
#endif

namespace pl::linalg {

/// A loop of this length is one thread block, in a batch too, so its threads can wait for each other.
constexpr Index block_threads = 128;

/// Whether one thread block makes several products with this matrix in less time than their launches would take.
inline bool is_small(const BlockMatrix& matrix) {
    return matrix.blocks().size() <= 8192;
}

/// Gives each row of the product to a CycleStep.
struct RowProducts {
    BlockRows matrix; ///< The identity, if it has no `starts`.
    Index rows;
    const Vec3* in;
    CycleStep step;

    PL_HD void operator()(Index row) const { step(row, matrix.starts != nullptr ? matrix.times(row, in) : in[row]); }
};

#if PLIANT_CUDA
/// Three lanes take a block's three rows, so a warp reads ten blocks at once, from consecutive addresses.
struct WarpPerRow {
    RowProducts products;

    __device__ void operator()(Index thread) const {
        constexpr unsigned blocks = 10, lanes = 3 * blocks;
        const BlockRows& matrix = products.matrix;
        const Index row = thread / warp_size, lane = thread % warp_size;
        double sum = 0;
        for (Index k = matrix.starts[row] + lane / 3; lane < lanes && k < matrix.starts[row + 1]; k += blocks) {
            sum += dot(matrix.blocks[k][static_cast<int>(lane % 3)], products.in[matrix.columns[k]]);
        }
        for (unsigned distance = 24; distance >= 3; distance /= 2) {
            const double further = shuffle(sum, lane + distance);
            sum += lane + distance < lanes ? further : 0;
        }
        const Vec3 product{sum, shuffle(sum, 1), shuffle(sum, 2)};
        if (lane == 0) {
            products.step(row, product);
        }
    }
};
#endif

inline namespace PLIANT_LOOPS {

inline void run_products(Executor& executor, const RowProducts& products) {
#if PLIANT_CUDA
    if (executor.on_gpu() && products.matrix.starts != nullptr) {
        for_each_on_gpu(executor, products.rows * warp_size, WarpPerRow{products});
        return;
    }
#endif
    for_each<Grain::medium>(executor, products.rows, products);
}

} // namespace PLIANT_LOOPS
} // namespace pl::linalg
