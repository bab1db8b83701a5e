// Stands in for CUB's device-wide sort. The names are CUB's.
// NOLINTBEGIN(readability-identifier-naming)
#pragma once

#include <cub/device/device_scan.cuh>

#include <vector>

namespace cub {

template <class T>
struct DoubleBuffer {
    T* buffers[2];
    int selector = 0;

    DoubleBuffer(T* current, T* alternate) : buffers{current, alternate} {}
    T* Current() const { return buffers[selector]; }

    /// Leaves the items, in the given order, in the other buffer if `swap`, and spoils the one they are not in.
    void rearrange(const std::vector<std::size_t>& order, bool swap) {
        const std::size_t bytes = order.size() * sizeof(T);
        emulator::require_device_memory(buffers[0], bytes);
        emulator::require_device_memory(buffers[1], bytes);
        const std::vector<T> before(Current(), Current() + order.size());
        selector ^= swap ? 1 : 0;
        std::ranges::transform(order, Current(), [&](std::size_t i) { return before[i]; });
        std::memset(buffers[1 - selector], 0xff, bytes);
    }
};

struct DeviceRadixSort {
    template <class Key, class Value>
    static cudaError_t SortPairs(void* storage, std::size_t& bytes, DoubleBuffer<Key>& keys,
                                 DoubleBuffer<Value>& values, std::size_t count, int begin_bit, int end_bit,
                                 cudaStream_t /*stream*/) {
        return with_storage(storage, bytes, [&] {
            std::vector<std::size_t> order(count);
            std::iota(order.begin(), order.end(), std::size_t{0});
            const int unused = 8 * static_cast<int>(sizeof(Key)) - end_bit;
            std::ranges::stable_sort(order, {},
                                     [&](std::size_t i) { return keys.Current()[i] << unused >> unused >> begin_bit; });
            const bool odd_passes = (end_bit - begin_bit + 7) / 8 % 2 == 1; // So either buffer may hold the result.
            keys.rearrange(order, odd_passes);
            values.rearrange(order, odd_passes);
        });
    }
};

} // namespace cub
// NOLINTEND(readability-identifier-naming)
