#include "linalg/smoother.h"

#include "exec/sum_on_device.cuh"
#include "linalg/block_inverse.h"
#include "linalg/dense.h"
#include "linalg/two_products.h"

namespace pl::linalg {
namespace {

void invert(Buffer<Mat3>& diagonal) {
    Mat3* blocks = diagonal.data();
    for_each(diagonal.executor(), static_cast<Index>(diagonal.size()),
             [=] PL_KERNEL(Index i) { blocks[i] = definite_inverse(blocks[i]); });
}

void multiply(const Buffer<Mat3>& diagonal, const Vector& x, Vector& to) {
    const Mat3* blocks = diagonal.data();
    const Vec3* in = x.data();
    Vec3* out = to.data();
    for_each(to.executor(), size_of(to), [=] PL_KERNEL(Index i) { out[i] = blocks[i] * in[i]; });
}

/// A random vector, scaled to have the same energy at stiff nodes and at soft ones.
void fill_evenly(const Buffer<Mat3>& inverses, Vector& to) {
    fill_with_noise(to, 0);
    const Mat3* blocks = inverses.data();
    Vec3* out = to.data();
    for_each(to.executor(), size_of(to), [=] PL_KERNEL(Index i) {
        const Mat3 m = blocks[i];
        out[i] = {sqrt(m.x.x) * out[i].x, sqrt(m.y.y) * out[i].y, sqrt(m.z.z) * out[i].z};
    });
}

struct Tridiagonal {
    static constexpr int most = 8;

    double along[most], lengths[most];
    std::int64_t size;
};

struct AddLanczosRow {
    Tridiagonal* matrix;
    int row;

    PL_HD void operator()(const TwoSums& sums) const {
        if (row == 0) {
            *matrix = {};
        }
        // A small matrix runs out of Krylov directions.
        if (const double length = sqrt(sums.first); matrix->size == row && length > 1e-8) {
            matrix->along[row] = sums.second / (length * length);
            matrix->lengths[row] = length;
            ++matrix->size;
        }
    }
};

/// The next vector takes the place of the last.
struct LanczosStep {
    const Tridiagonal* matrix;
    int row;
    const Mat3* inverses;
    const Vec3 *product, *current;
    Vec3 *last, *preconditioned;

    PL_HD void operator()(Index i) const {
        Vec3 next;
        if (const double length = matrix->lengths[row]; matrix->size > row) {
            next = (1 / length) * product[i] - (matrix->along[row] / length) * current[i];
            if (row > 0) {
                next -= (length / matrix->lengths[row - 1]) * last[i];
            }
        }
        last[i] = next;
        preconditioned[i] = inverses[i] * next;
    }
};

struct ChebyshevStep {
    const Mat3* inverses;
    const Vec3* b;
    const Vec3* product; ///< Null where x is zero.
    Vec3 *change, *x;
    double carry, gain;

    PL_HD void operator()(Index i) const {
        Vec3 step = gain * (inverses[i] * (product != nullptr ? b[i] - product[i] : b[i]));
        if (carry > 0) {
            step += carry * change[i];
        }
        change[i] = step;
        x[i] = product != nullptr ? x[i] + step : step;
    }
};

} // namespace

Smoother::Smoother(Scratch& scratch, Index size)
    : scratch_(&scratch), diagonal_(scratch.executor(), size), product_(scratch.executor(), size),
      change_(scratch.executor(), size), current_(scratch.executor(), size), last_(scratch.executor(), size) {}

void Smoother::update(Operator matrix, int degree) {
    degree_ = degree;
    invert(diagonal_);
    radius_ = 1.05 * max(estimate_radius(matrix), 1.0);
}

/// By Lanczos iteration, which converges from below.
double Smoother::estimate_radius(Operator matrix) {
    const auto loan = scratch_->borrow<Tridiagonal>(1);
    fill_evenly(diagonal_, change_);
    matrix(change_, current_);
    multiply(diagonal_, current_, change_);
    for (int step = 0; step < Tridiagonal::most; ++step) {
        matrix(change_, product_);
        sum_on_device(*scratch_, size_of(change_),
                      TwoProducts{current_.data(), change_.data(), change_.data(), product_.data()},
                      AddLanczosRow{loan.data(), step});
        if (step + 1 < Tridiagonal::most) {
            for_each(scratch_->executor(), size_of(change_),
                     LanczosStep{loan.data(), step, diagonal_.data(), product_.data(), current_.data(), last_.data(),
                                 change_.data()});
            std::swap(current_, last_);
        }
    }
    const Tridiagonal found = scratch_->executor().read(loan.data());
    return found.size == 0
               ? 1
               : greatest_eigenvalue(std::span(found.along, found.size), std::span(found.lengths).subspan(1));
}

void Smoother::smooth(Operator matrix, const Vector& b, Vector& x, bool from_zero) {
    for (int i = 0; i < degree_; ++i) {
        const bool zero = from_zero && i == 0;
        if (!zero) {
            matrix(x, product_);
        }
        for_each(x.executor(), size_of(x),
                 ChebyshevStep{diagonal_.data(), b.data(), zero ? nullptr : product_.data(), change_.data(), x.data(),
                               (2.0 * i - 1) / (2 * i + 3), (8.0 * i + 4) / (2 * i + 3) / radius_});
    }
}

void Smoother::cycle(Operator matrix, Operator correct, const Vector& b, Vector& x) {
    smooth(matrix, b, x, true);
    matrix(x, product_);
    combine(product_, 1, b, -1, product_);
    correct(product_, change_);
    combine(x, 1, x, 1, change_);
    smooth(matrix, b, x, false);
}

} // namespace pl::linalg
