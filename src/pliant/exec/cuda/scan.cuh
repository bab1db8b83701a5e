// Scans over a warp and over a block, for any trivially copyable type and any associative operation. The earlier
// value is always the left operand. Blocks are one-dimensional, and every thread of the group must make the call.
#pragma once

#include "pliant/exec/scanned.h"

#include <cuda_runtime.h>

#include <cstring>
#include <type_traits>

namespace pl {

constexpr unsigned warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

__device__ inline unsigned lane_index() {
    return threadIdx.x % warp_size;
}

/// A value as the 32-bit words that shuffles move. Unlike T it has no constructor, so it may be __shared__.
template <class T>
struct Words {
    static_assert(std::is_trivially_copyable_v<T>);
    unsigned word[(sizeof(T) + 3) / 4];

    __device__ static Words from(const T& value) {
        Words words{};
        memcpy(words.word, &value, sizeof(T));
        return words;
    }

    __device__ T value() const {
        T result;
        memcpy(static_cast<void*>(&result), word, sizeof(T));
        return result;
    }
};

/// The `value` that lane `source` holds.
template <class T>
__device__ T shuffle(const T& value, unsigned source) {
    auto words = Words<T>::from(value);
    for (unsigned& word : words.word) {
        word = __shfl_sync(whole_warp, word, static_cast<int>(source % warp_size));
    }
    return words.value();
}

/// Hillis and Steele's scan: after round k, a lane holds the product of the 2^k values that end with its own.
template <class T, class Op>
__device__ T warp_inclusive_scan(T value, Op op) {
    for (unsigned distance = 1; distance < warp_size; distance *= 2) {
        const T earlier = shuffle(value, lane_index() - distance);
        if (lane_index() >= distance) {
            value = op(earlier, value);
        }
    }
    return value;
}

/// Gives every lane the product of the warp's values.
template <class T, class Op>
__device__ T warp_reduce(const T& value, Op op) {
    return shuffle(warp_inclusive_scan(value, op), warp_size - 1);
}

/// `carry` is the same in every lane: the operation's identity, or the `last` of the group before.
template <class T, class Op>
__device__ Scanned<T> warp_scan(const T& value, const T& carry, Op op) {
    const T inclusive = op(carry, warp_inclusive_scan(value, op));
    const T before = shuffle(inclusive, lane_index() - 1);
    return {inclusive, lane_index() == 0 ? carry : before, shuffle(inclusive, 0), shuffle(inclusive, warp_size - 1)};
}

/// As warp_scan, over a block of `Threads` threads. It may be called again at once.
template <unsigned Threads, class T, class Op>
__device__ Scanned<T> block_scan(const T& value, const T& carry, Op op) {
    static_assert(Threads % warp_size == 0 && Threads <= warp_size * warp_size);
    constexpr unsigned warps = Threads / warp_size;
    __shared__ Words<T> warp_totals[warps];
    __shared__ Words<T> first_value;

    const unsigned warp = threadIdx.x / warp_size;
    const T within_warp = warp_inclusive_scan(value, op);
    if (lane_index() == warp_size - 1) {
        warp_totals[warp] = Words<T>::from(within_warp);
    }
    if (threadIdx.x == 0) {
        first_value = Words<T>::from(value);
    }
    __syncthreads();
    // Lanes beyond the last warp's total read it again: nothing uses their results.
    const T total = warp_totals[lane_index() < warps ? lane_index() : warps - 1].value();
    const T first = op(carry, first_value.value());
    __syncthreads();

    const Scanned<T> across_warps = warp_scan(total, carry, op);
    const T before_warp = shuffle(across_warps.exclusive, warp);
    const T inclusive = op(before_warp, within_warp);
    const T before = shuffle(inclusive, lane_index() - 1);
    return {inclusive, lane_index() == 0 ? before_warp : before, first, shuffle(across_warps.inclusive, warps - 1)};
}

} // namespace pl
