#include "solve/smoother.h"

#include "pliant/exec/for_each.cuh"
#include "solve/block_inverse.h"
#include "solve/dense.h"

namespace pl::solve {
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
    constexpr int steps = 8;
    fill_evenly(diagonal_, change_);
    matrix(change_, current_);
    last_.zero();
    std::vector<double> along, lengths;
    for (double last_length = 1; along.size() < steps;) {
        multiply(diagonal_, current_, change_);
        const double length = sqrt(inner(*scratch_, current_, change_));
        if (!(length > 1e-8)) { // A small matrix has no more Krylov directions.
            break;
        }
        matrix(change_, product_);
        along.push_back(inner(*scratch_, change_, product_) / (length * length));
        lengths.push_back(length);
        combine(product_, 1 / length, product_, -along.back() / length, current_);
        combine(last_, 1, product_, -length / last_length, last_);
        std::swap(current_, last_);
        last_length = length;
    }
    return along.empty() ? 1 : greatest_eigenvalue(along, std::span(lengths).subspan(1));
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

} // namespace pl::solve
