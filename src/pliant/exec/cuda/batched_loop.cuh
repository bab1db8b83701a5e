// One launch for many loops whose bodies have the same type.
#pragma once

#include "pliant/exec/executor.h"

#include <cuda_runtime.h>

namespace pl {

/// Each loop has whole warps, so the threads of a warp read the same body.
struct BatchedLoop {
    static constexpr Index warp = 32, threads = 128, alignment = 16;

    Index first_warp, count;
    std::size_t body; ///< Its offset in bytes.

    template <class Body>
    __device__ const Body& body_in(const std::byte* bodies) const {
        static_assert(alignof(Body) <= alignment);
        return *reinterpret_cast<const Body*>(bodies + body);
    }
};

using BatchedKernel = void (*)(const BatchedLoop* loops, Index count, const std::byte* bodies);

__device__ inline const BatchedLoop& loop_of_warp(const BatchedLoop* loops, Index count, Index warp) {
    Index own = 0;
    for (Index end = count; end - own > 1;) {
        const Index middle = (own + end) / 2;
        (loops[middle].first_warp <= warp ? own : end) = middle;
    }
    return loops[own];
}

template <class Body>
__global__ void batched_kernel(const BatchedLoop* __restrict__ loops, Index count,
                               const std::byte* __restrict__ bodies) {
    const Index warp = blockIdx.x * (blockDim.x / BatchedLoop::warp) + threadIdx.x / BatchedLoop::warp;
    const BatchedLoop& loop = loop_of_warp(loops, count, warp);
    const Index i = (warp - loop.first_warp) * BatchedLoop::warp + threadIdx.x % BatchedLoop::warp;
    if (i < loop.count) {
        loop.body_in<Body>(bodies)(i);
    }
}

/// Records a loop, and returns true, if the caller is one of a batch of tasks. The body is copied as bytes.
bool add_to_batch(Executor& executor, BatchedKernel kernel, Index count, const void* body, std::size_t bytes);
/// If the caller is one of a batch of tasks, returns once what they have all recorded is launched. It does not wait for
/// the GPU. A task that seldom reads a result calls it, or its records would take much memory.
void submit_batch(Executor& executor);

} // namespace pl
