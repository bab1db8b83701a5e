// A sparse L D L^T factor, in host memory, by the multifrontal method (Duff and Reid 1983).
#pragma once

#include "linalg/dissection.h"
#include "pliant/exec/executor.h"

namespace pl::linalg {

struct CpuKernels;

/// It is for preconditioning, so there is no pivoting, and negative pivots are made positive.
class FrontalFactor {
public:
    explicit FrontalFactor(Dissection order) : order_(std::move(order)), panels_(order_.fronts.size()) {}

    /// The matrix is symmetric, and couples only nodes that share a clique. `host` is a CPU executor.
    void factorise(const Lists& pattern, std::span<const Mat3> blocks, Executor& host);

    /// In place. An unknown whose row is zero gets zero.
    void solve(std::span<Vec3> x) const;

private:
    Dissection order_;
    const CpuKernels* kernels_ = nullptr;
    std::vector<std::vector<double>> panels_; ///< Each front's columns of L, with 1 / |D| on the diagonal.
};

} // namespace pl::linalg
