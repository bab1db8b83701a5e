// A sparse L D L^T factor, in host memory, by the multifrontal method (Duff and Reid 1983).
#pragma once

#include "linalg/dissection.h"
#include "pliant/exec/executor.h"

#include <boost/align/aligned_allocator.hpp>

namespace pl::linalg {

struct CpuKernels;

/// They start at a cache line, so that SIMD lanes do not straddle two.
using AlignedNumbers = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

/// It is for preconditioning, so there is no pivoting, and negative pivots are made positive.
class FrontalFactor {
public:
    explicit FrontalFactor(Dissection order) : order_(std::move(order)), panels_(order_.fronts.size()) {}

    /// The matrix is symmetric, and couples only nodes that share a clique. Its pattern is the same each time. `host`
    /// is a CPU executor.
    void factorise(const Lists& pattern, std::span<const Mat3> blocks, Executor& host);

    /// In place. An unknown whose row is zero gets zero.
    void solve(std::span<Vec3> x) const;
    /// Solves for the three unit vectors of each of `loaded`, which are at most CpuKernels::lanes nodes. The solutions
    /// are laid out as in ManyVectors, and are right only at the `wanted` nodes, which include those.
    void solve_unit_vectors(std::span<const Index> loaded, std::span<const Index> wanted, AlignedNumbers& to) const;

    /// Whether no pivot was negative.
    bool is_definite() const { return is_definite_; }
    const Dissection& order() const { return order_; }
    const CpuKernels& kernels() const { return *kernels_; }

private:
    std::vector<std::uint8_t> fronts_above(std::span<const Index> nodes) const;

    Dissection order_;
    const CpuKernels* kernels_ = nullptr;
    bool is_definite_ = true;
    std::vector<Index> rows_;                 ///< Where each block of the matrix goes in its front.
    std::vector<std::vector<double>> panels_; ///< Each front's columns of L, with 1 / |D| on the diagonal.
};

} // namespace pl::linalg
