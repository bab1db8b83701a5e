#include "linalg/vectors.h"

#include "pliant/exec/reduce.cuh"

namespace pl::linalg {
namespace {

// These two are most of the calls, and on the CPU a struct is inlined where nvcc's lambdas are not.
struct Combine {
    Vec3* to;
    double a, b;
    const Vec3 *x, *y;

    PL_HD void operator()(Index i) const { to[i] = a * x[i] + b * y[i]; }
};

struct Product {
    const Vec3 *x, *y;

    PL_HD double operator()(Index i) const { return dot(x[i], y[i]); }
};

/// SplitMix64's finaliser (Steele, Lea and Flood 2014).
PL_HD double noise(std::uint64_t counter) {
    std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<double>(bits >> 11) * 0x1p-52 - 1;
}

} // namespace

void assign(Vector& to, const Vector& from) {
    to.reset(from.size());
    to.executor().copy(to.data(), from.data(), from.size() * sizeof(Vec3));
}

void copy_part(Vector& to, const Vec3* part) {
    to.executor().copy(to.data(), part, to.size() * sizeof(Vec3));
}

void copy_into(Vec3* part, const Vector& from) {
    from.executor().copy(part, from.data(), from.size() * sizeof(Vec3));
}

void combine(Vector& to, double a, const Vector& x, double b, const Vector& y) {
    to.reset(x.size());
    for_each(to.executor(), size_of(to), Combine{to.data(), a, b, x.data(), y.data()});
}

void fill_with_noise(Vector& to, Index seed) {
    Vec3* values = to.data();
    for_each(to.executor(), size_of(to), [=] PL_KERNEL(Index i) {
        const std::uint64_t counter = 3 * (std::uint64_t{seed} << 32 | i);
        values[i] = {noise(counter), noise(counter + 1), noise(counter + 2)};
    });
}

double inner(Scratch& scratch, const Vector& x, const Vector& y) {
    return reduce(scratch, size_of(x), 0.0, Product{x.data(), y.data()});
}

double largest(Scratch& scratch, const Vector& x) {
    const Vec3* values = x.data();
    return reduce(scratch, size_of(x), 0.0, [=] PL_KERNEL(Index i) { return max_norm(values[i]); }, Greatest{});
}

} // namespace pl::linalg
