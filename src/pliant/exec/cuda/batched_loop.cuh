// One launch for many loops whose bodies have the same type.
#pragma once

#include "pliant/exec/executor.h"

#include <cuda_runtime.h>

namespace pl {

/// Each loop has whole warps, so the threads of a warp read the same body.
struct BatchedLoop {
    static constexpr Index warp = 32, alignment = 16;

    Index first_warp, count;
    std::size_t body; ///< Its offset in bytes.
};

using BatchedKernel = void (*)(const BatchedLoop* loops, Index count, const std::byte* bodies);

template <class Body>
__global__ void batched_kernel(const BatchedLoop* __restrict__ loops, Index count,
                               const std::byte* __restrict__ bodies) {
    static_assert(alignof(Body) <= BatchedLoop::alignment);
    const Index warp = blockIdx.x * (blockDim.x / BatchedLoop::warp) + threadIdx.x / BatchedLoop::warp;
    Index own = 0;
    for (Index end = count; end - own > 1;) {
        const Index middle = (own + end) / 2;
        (loops[middle].first_warp <= warp ? own : end) = middle;
    }
    const Index i = (warp - loops[own].first_warp) * BatchedLoop::warp + threadIdx.x % BatchedLoop::warp;
    if (i < loops[own].count) {
        (*reinterpret_cast<const Body*>(bodies + loops[own].body))(i);
    }
}

/// Records a loop, and returns true, if the caller is one of a batch of tasks. The body is copied as bytes.
bool add_to_batch(Executor& executor, BatchedKernel kernel, Index count, const void* body, std::size_t bytes);

} // namespace pl
