// A sum whose result stays on the device.
#pragma once

#include "pliant/exec/reduce.cuh"

#include <numeric>

#if PLIANT_CUDA
#include "pliant/exec/cuda/scan.cuh"
#endif

namespace pl::linalg {

constexpr Index terms_in_chunk = 256;

#if PLIANT_CUDA
/// A warp sums each chunk. The one that finishes last sums the chunks, in an order that does not depend on which it is.
template <class T, class Sum>
struct SumByWarps {
    Index count, chunks;
    Sum sum;
    T* partials;
    unsigned* finished;

    /// Volatile reads pass by the multiprocessor's own cache, which may be stale.
    __device__ T fresh_partial(Index chunk) const {
        const volatile unsigned* from = reinterpret_cast<const unsigned*>(partials + chunk);
        Words<T> words;
        for (unsigned& word : words.word) {
            word = *from++;
        }
        return words.value();
    }

    __device__ void operator()(Index thread) const {
        const Index chunk = thread / warp_size, lane = thread % warp_size;
        T sums{};
        for (Index i = chunk * terms_in_chunk + lane; i < min((chunk + 1) * terms_in_chunk, count); i += warp_size) {
            sums = sums + sum.term(i);
        }
        sums = warp_reduce(sums, Add{});
        if (chunks == 1) {
            if (lane == 0) {
                sum.use(sums);
            }
            return;
        }
        unsigned before = 0;
        if (lane == 0) {
            partials[chunk] = sums;
            __threadfence();
            before = atomicAdd(finished, 1U);
            __threadfence();
        }
        __syncwarp();
        if (shuffle(before, 0) + 1 < chunks) {
            return;
        }
        sums = {};
        for (Index k = lane; k < chunks; k += warp_size) {
            sums = sums + fresh_partial(k);
        }
        sums = warp_reduce(sums, Add{});
        if (lane == 0) {
            *finished = 0;
            sum.use(sums);
        }
    }
};
#endif

inline namespace PLIANT_LOOPS {

/// Calls sum.term(i) once for each i below `count`, adds the results in a fixed order, and calls sum.use(total) where
/// the executor's loops run. That is one launch, and the host does not wait. `finished` is a counter there, which is
/// zero before and after.
template <class Sum>
void sum_and_use(Scratch& scratch, Index count, const Sum& sum, [[maybe_unused]] unsigned* finished) {
    using T = decltype(sum.term(0));
    Executor& executor = scratch.executor();
    const Index chunks = max(divide_up(count, terms_in_chunk), Index{1});
    const auto loan = scratch.borrow<T>(chunks);
    T* partials = loan.data();
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        for_each_on_gpu(executor, chunks * warp_size, SumByWarps<T, Sum>{count, chunks, sum, partials, finished});
        return;
    }
#endif
    parallel_ranges(executor, chunks, 16, [&](Index begin, Index end) {
        const Sum local = sum;
        for (Index chunk = begin; chunk < end; ++chunk) {
            T sums{};
            for (Index i = chunk * terms_in_chunk; i < min((chunk + 1) * terms_in_chunk, count); ++i) {
                sums = sums + local.term(i);
            }
            partials[chunk] = sums;
        }
    });
    sum.use(std::accumulate(partials, partials + chunks, T{}));
}

} // namespace PLIANT_LOOPS
} // namespace pl::linalg
