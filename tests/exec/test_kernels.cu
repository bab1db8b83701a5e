#include "exec/test_kernels.h"

#include "pliant/exec/reduce.cuh"

#if PLIANT_CUDA
#include "pliant/exec/cuda/scan.cuh"
#endif

using namespace pl;

#if PLIANT_CUDA
namespace {

template <unsigned Threads, bool ByWarp>
__global__ void __launch_bounds__(Threads) chain(const Step* steps, Index count, Scanned<Step>* results) {
    Step carry;
    for (Index i = threadIdx.x; i < count; i += Threads) {
        results[i] = ByWarp ? warp_scan(steps[i], carry, Then{}) : block_scan<Threads>(steps[i], carry, Then{});
        carry = results[i].last;
    }
}

} // namespace

std::vector<Scanned<Step>> scan_on_gpu(Executor& executor, const std::vector<Step>& steps, unsigned threads,
                                       bool by_warp) {
    const Buffer<Step> in(executor, steps);
    const Buffer<Scanned<Step>> out(executor, steps.size());
    const auto kernel = by_warp         ? chain<32, true>
                        : threads == 32 ? chain<32, false>
                        : threads == 96 ? chain<96, false>
                                        : chain<1024, false>;
    launch(executor, kernel, 1, threads, in.data(), static_cast<Index>(steps.size()), out.data());
    return out.download();
}
#else
std::vector<Scanned<Step>> scan_on_gpu(Executor& /*executor*/, const std::vector<Step>& /*steps*/, unsigned /*threads*/,
                                       bool /*by_warp*/) {
    return {};
}
#endif

std::vector<PointReading> read_on_device(Executor& executor, const PointView& points) {
    const Buffer<PointReading> readings(executor, points.size());
    PointReading* out = readings.data();
    for_each(executor, points.size(), [=] PL_KERNEL(Index i) {
        out[i] = {points.id(i), points.position(i), points.displacement(i), points.velocity(i)};
    });
    return readings.download();
}

void add_starts(Executor& executor, const PointView& points, const AttributeView<Vector3<float>>& to) {
    for_each(executor, points.size(),
             [=] PL_KERNEL(Index i) { to.store(i, to.load(i) + cast<float>(points.start(i))); });
}

float sum_of(Scratch& scratch, const std::vector<float>& values) {
    const Buffer<float> buffer(scratch.executor(), values);
    const float* terms = buffer.data();
    return reduce(scratch, static_cast<Index>(values.size()), 0.0F, [=] PL_KERNEL(Index i) { return terms[i]; });
}
