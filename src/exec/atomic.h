// Atomic updates for either back end. Their results do not depend on the order in which they land.
#pragma once

#include "pliant/portable.h"

#include <atomic>
#include <type_traits>

namespace pl {

/// The 64 bits that CUDA's atomics take.
using Word = unsigned long long;

/// Raises `target` to `value`: a Word, or a real that is not negative. Most callers only need to read it, and a stale
/// value is harmless, since the target can only have risen.
template <class T>
PL_HD void atomic_raise(T* target, T value) {
#ifdef __CUDA_ARCH__
    if (value > *static_cast<volatile T*>(target)) {
        if constexpr (std::is_same_v<T, float>) {
            atomicMax(reinterpret_cast<unsigned*>(target), __float_as_uint(value));
        } else if constexpr (std::is_same_v<T, double>) {
            atomicMax(reinterpret_cast<Word*>(target), static_cast<Word>(__double_as_longlong(value)));
        } else {
            atomicMax(target, value);
        }
    }
#else
    const std::atomic_ref<T> shared(*target);
    T seen = shared.load(std::memory_order_relaxed);
    while (value > seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
#endif
}

PL_HD void atomic_add(Word* target, Word value) {
#ifdef __CUDA_ARCH__
    atomicAdd(target, value);
#else
    std::atomic_ref(*target).fetch_add(value, std::memory_order_relaxed);
#endif
}

PL_HD void atomic_or(unsigned* target, unsigned bits) {
#ifdef __CUDA_ARCH__
    atomicOr(target, bits);
#else
    std::atomic_ref(*target).fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// Reserves `count` places in a list, and returns the first. Unlike the others here, that does depend on the order.
PL_HD unsigned atomic_reserve(unsigned* size, unsigned count) {
#ifdef __CUDA_ARCH__
    return atomicAdd(size, count);
#else
    return std::atomic_ref(*size).fetch_add(count, std::memory_order_relaxed);
#endif
}

/// Adds the nearest whole number to a signed sum.
PL_HD void atomic_add(Word* target, double value) {
    if (const auto rounded = static_cast<long long>(value + (value < 0 ? -0.5 : 0.5)); rounded != 0) {
        atomic_add(target, static_cast<Word>(rounded));
    }
}

PL_HD double number_in(Word sum) {
    return static_cast<double>(static_cast<long long>(sum));
}

/// Any number of threads may set one flag at once.
PL_HD void atomic_set(bool* flag) {
#ifdef __CUDA_ARCH__
    *static_cast<volatile bool*>(flag) = true;
#else
    std::atomic_ref(*flag).store(true, std::memory_order_relaxed);
#endif
}

} // namespace pl
