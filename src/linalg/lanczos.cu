#include "linalg/lanczos.h"

#include "linalg/dense.h"
#include "linalg/row_products.cuh"
#include "linalg/sum_and_use.cuh"

namespace pl::linalg {
namespace {

struct Tridiagonal {
    static constexpr int most = 8;

    double along[most], lengths[most];
    int size;
    unsigned finished; ///< See sum_and_use.
};

/// A vector's squared length, and its inner product with its image.
struct TwoSums {
    double first = 0, second = 0;

    PL_HD friend TwoSums operator+(const TwoSums& a, const TwoSums& b) {
        return {a.first + b.first, a.second + b.second};
    }
};

/// The work between products. Step -1 only makes the first vector.
struct LanczosStep {
    Tridiagonal* matrix;
    const Mat3* inverses;
    Vec3 *preconditioned, *product; ///< A product is from the first of these to the second.
    Vec3 *current, *last;
    int row = -1;

    /// Scales the noise in `preconditioned` to have the same energy at stiff nodes and at soft ones.
    PL_HD void start(Index i) const {
        if (i == 0) {
            *matrix = {};
        }
        const Mat3 m = inverses[i];
        const Vec3 noise = preconditioned[i];
        preconditioned[i] = {sqrt(m.x.x) * noise.x, sqrt(m.y.y) * noise.y, sqrt(m.z.z) * noise.z};
    }

    PL_HD TwoSums term(Index i) const {
        return {dot(current[i], preconditioned[i]), dot(preconditioned[i], product[i])};
    }

    PL_HD void use(const TwoSums& sums) const {
        // A small matrix runs out of Krylov directions.
        if (const double length = sqrt(sums.first); matrix->size == row && length > 1e-8) {
            matrix->along[row] = sums.second / (length * length);
            matrix->lengths[row] = length;
            ++matrix->size;
        }
    }

    /// The next vector takes the place of the last.
    PL_HD void operator()(Index i) const {
        Vec3 next = row < 0 ? product[i] : Vec3{};
        if (row >= 0 && matrix->size > row) {
            const double length = matrix->lengths[row];
            next = (1 / length) * product[i] - (matrix->along[row] / length) * current[i];
            if (row > 0) {
                next -= (length / matrix->lengths[row - 1]) * last[i];
            }
        }
        last[i] = next;
        preconditioned[i] = inverses[i] * next;
    }

    PL_HD LanczosStep next() const { return {matrix, inverses, preconditioned, product, last, current, row + 1}; }
};

#if PLIANT_CUDA
struct LanczosInBlock {
    LanczosStep first;
    BlockRows matrix;
    Index size;

    __device__ void operator()(Index thread) const {
        for (Index i = thread; i < size; i += block_threads) {
            first.start(i);
        }
        for (LanczosStep step = first; step.row < Tridiagonal::most; step = step.next()) {
            __syncthreads();
            TwoSums sums;
            for (Index i = thread; i < size; i += block_threads) {
                step.product[i] = matrix.times(i, step.preconditioned);
                sums = step.row >= 0 ? sums + step.term(i) : sums;
            }
            sums = block_scan<block_threads>(sums, TwoSums{}, Add{}).last;
            if (thread == 0 && step.row >= 0) {
                step.use(sums);
            }
            __syncthreads();
            for (Index i = thread; i < size; i += block_threads) {
                step(i);
            }
        }
    }
};
#endif

double radius_from(Scratch& scratch, const Mat3* inverses, LanczosVectors& vectors,
                   FunctionRef<void(const LanczosStep&)> iterate) {
    const auto loan = scratch.borrow<Tridiagonal>(1);
    fill_with_noise(vectors[0], 0);
    iterate({loan.data(), inverses, vectors[0].data(), vectors[1].data(), vectors[2].data(), vectors[3].data()});
    const Tridiagonal found = scratch.executor().read(loan.data());
    return found.size == 0
               ? 1
               : greatest_eigenvalue(std::span(found.along, found.size), std::span(found.lengths).subspan(1));
}

struct StartLanczos {
    LanczosStep first;

    PL_HD void operator()(Index i) const { first.start(i); }
};

} // namespace

double estimate_radius(Scratch& scratch, Operator matrix, const Mat3* inverses, LanczosVectors& vectors) {
    const Index size = size_of(vectors[0]);
    return radius_from(scratch, inverses, vectors, [&](const LanczosStep& first) {
        for_each(scratch.executor(), size, StartLanczos{first});
        for (LanczosStep step = first; step.row < Tridiagonal::most; step = step.next()) {
            matrix(vectors[0], vectors[1]);
            if (step.row >= 0) {
                sum_and_use(scratch, size, step, &step.matrix->finished);
            }
            if (step.row + 1 < Tridiagonal::most) {
                for_each(scratch.executor(), size, step);
            }
        }
    });
}

double estimate_radius(Scratch& scratch, const BlockMatrix& matrix, const Mat3* inverses, LanczosVectors& vectors) {
#if PLIANT_CUDA
    if (scratch.executor().on_gpu() && is_small(matrix)) {
        return radius_from(scratch, inverses, vectors, [&](const LanczosStep& first) {
            for_each_on_gpu(scratch.executor(), block_threads, LanczosInBlock{first, matrix.rows(), matrix.size()});
        });
    }
#endif
    return estimate_radius(scratch, [&](const Vector& x, Vector& y) { multiply(matrix, x, y); }, inverses, vectors);
}

} // namespace pl::linalg
