// Loops that are written once and run on either back end. Without nvcc, they compile for the CPU alone.
#pragma once

#include "pliant/exec/cpu/threads.h"
#include "pliant/exec/executor.h"

#if !defined(PLIANT_CUDA) && defined(__CUDACC__)
#define PLIANT_CUDA 1
#endif

// The builds of a loop have names of their own, or the linker could give the library a program's CPU-only copy.
#if PLIANT_CUDA && defined(PLIANT_BATCHED_LOOPS)
#include "pliant/exec/cuda/batched_loop.cuh"
#include "pliant/exec/cuda/launch.cuh"
#define PLIANT_LOOPS batched
#elif PLIANT_CUDA
#include "pliant/exec/cuda/launch.cuh"
#define PLIANT_LOOPS any_device
#else
#define PLIANT_LOOPS cpu_only
#endif

namespace pl {

#if PLIANT_CUDA
template <class Body>
__global__ void for_each_kernel(Index count, Body body) {
    const Index i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        body(i);
    }
}
#endif

/// How many items are worth handing to another CPU thread.
enum class Grain : Index { light = 4096, medium = 256, heavy = 32 };

inline namespace PLIANT_LOOPS {

#if PLIANT_CUDA
template <class Body>
void for_each_on_gpu(Executor& executor, Index count, const Body& body) {
#ifdef PLIANT_BATCHED_LOOPS
    if (add_to_batch(executor, batched_kernel<Body>, count, &body, sizeof(Body))) {
        return;
    }
#endif
    constexpr Index threads = 128;
    launch(executor, for_each_kernel<Body>, divide_up(count, threads), threads, count, body);
}
#endif

/// Calls body(i) for each i below `count`, in any order and at the same time. Write the body as `[=] PL_KERNEL(Index
/// i)`.
template <Grain ItemCost = Grain::light, class Body>
void for_each(Executor& executor, Index count, const Body& body) {
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        for_each_on_gpu(executor, count, body);
        return;
    }
#endif
    parallel_ranges(executor, count, static_cast<Index>(ItemCost), [&](Index begin, Index end) {
        const Body local = body; // The body's stores cannot alias a local copy, so its captures stay in registers.
        for (Index i = begin; i < end; ++i) {
            local(i);
        }
    });
}

} // namespace PLIANT_LOOPS
} // namespace pl
