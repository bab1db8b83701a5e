// The CPU's passes over elements, which are compiled once for each instruction set.
#pragma once

#include "exec/cpu/instruction_sets.h"
#include "fem/elements/passes.h"
#include "fem/elements/stiffness.h"

#include <tuple>

namespace pl::fem {

/// Runs a pass over the slots from `begin` up to `end`, which are whole tiles.
template <class Pass>
using CpuKernel = void (*)(const Pass& pass, Index begin, Index end);

/// One component of a run of items.
struct RunRow {
    const double* numbers;
    std::size_t ahead; ///< As in Numbers.
};

template <class List>
struct PassKernels;

template <class... Bases>
struct PassKernels<std::variant<Bases...>> {
    using Tuple =
        std::tuple<CpuKernel<ForcePass<Bases, false>>..., CpuKernel<ForcePass<Bases, true>>...,
                   CpuKernel<TangentPass<false>>, CpuKernel<TangentPass<true>>, CpuKernel<StiffnessPass<Bases>>...,
                   CpuKernel<ProductPass<Bases>>..., CpuKernel<DiagonalPass<Bases>>...>;
};

struct CpuKernels {
    PassKernels<AnyBasis>::Tuple passes;
    /// From the 11 rows of F, mu and lambda to a staging buffer of C^-1 and q: see field/runs.h.
    void (*cinv)(const RunRow* in, double* out);
};

} // namespace pl::fem

PL_DECLARE_FOR_EACH_INSTRUCTION_SET(pl::fem::CpuKernels, fem_kernels)
