// Loops whose items are thread blocks, which tasks share as they do the loops of for_each: see exec/tasks.h.
#pragma once

#include "pliant/exec/cuda/batched_loop.cuh"
#include "pliant/exec/cuda/launch.cuh"

namespace pl {

/// As a grid constant, the body is not copied for each thread that takes its address.
template <class Body>
__global__ void __launch_bounds__(BatchedLoop::threads, Body::resident_blocks)
    blocks_kernel(const __grid_constant__ Body body) {
    body(blockIdx.x);
}

template <class Body>
__global__ void __launch_bounds__(BatchedLoop::threads, Body::resident_blocks)
    batched_blocks_kernel(const BatchedLoop* __restrict__ loops, Index count, const std::byte* __restrict__ bodies) {
    constexpr Index warps = BatchedLoop::threads / BatchedLoop::warp;
    const BatchedLoop& loop = loop_of_warp(loops, count, blockIdx.x * warps);
    loop.body_in<Body>(bodies)(blockIdx.x - loop.first_warp / warps);
}

/// All the BatchedLoop::threads of a block call body(b), for each b below `count`. The body's registers are limited so
/// that its `resident_blocks` fit on a multiprocessor.
template <class Body>
void for_each_block(Executor& executor, Index count, const Body& body) {
    if (!add_to_batch(executor, batched_blocks_kernel<Body>, count * BatchedLoop::threads, &body, sizeof(Body))) {
        launch(executor, blocks_kernel<Body>, count, BatchedLoop::threads, body);
    }
}

} // namespace pl
