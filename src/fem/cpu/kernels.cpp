#include "fem/cpu/kernels.h"

#include "base/prefetch.h"
#include "field/runs.h"
#include "math/double_lanes.h"

namespace pl {
inline namespace PLIANT_ISA {
namespace {

template <class Pass>
__attribute__((flatten)) void run(const Pass& shared, Index begin, Index end) {
    const Pass pass = shared; // The pass's stores cannot alias a local copy.
    for (Index slot = begin; slot < end; slot += DoubleLanes::width) {
        pass(fem::ElementLanes<DoubleLanes, fem::cpu_tile>{slot});
    }
}

template <class... Passes>
constexpr auto kernels_like(const std::tuple<fem::CpuKernel<Passes>...>& /*blank*/) {
    return std::tuple{&run<Passes>...};
}

__attribute__((flatten)) void cinv_of_run(const fem::RunRow* in, double* out) {
    using Staged = fem::ElementLanes<DoubleLanes, run_items>;
    for (Index i = 0; i < run_items; i += DoubleLanes::width) {
        const auto row = [&](int r) {
            prefetch(in[r].numbers + i, in[r].ahead);
            return DoubleLanes::load(in[r].numbers + i);
        };
        Staged::Matrix deformation{{row(0), row(1), row(2)}, {row(3), row(4), row(5)}, {row(6), row(7), row(8)}};
        auto parts = detail::cinv(deformation, row(9), row(10));
        Staged::store(out + i, parts.inverse);
        Staged::store(out + i, parts.q, 9);
    }
}

} // namespace

constexpr fem::CpuKernels fem_kernels{kernels_like(fem::CpuKernels{}.passes), cinv_of_run};

} // namespace PLIANT_ISA
} // namespace pl
