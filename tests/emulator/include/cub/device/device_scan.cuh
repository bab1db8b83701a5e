// Stands in for CUB's device-wide scan. The names are CUB's.
// NOLINTBEGIN(readability-identifier-naming)
#pragma once

#include <cuda_runtime.h>

#include <numeric>

namespace cub {

/// The calling convention of CUB's device-wide calls: with no storage, they only say how much they need.
/// They report the thread's last error as their own.
inline cudaError_t with_storage(void* storage, std::size_t& bytes, const std::function<void()>& work) {
    constexpr std::size_t needed = 1000;
    if (storage == nullptr) {
        bytes = needed;
        return cudaGetLastError();
    }
    return emulator::on_device(cudaErrorInvalidValue, [&] {
        emulator::require_device_memory(storage, std::max(bytes, needed));
        std::memset(storage, 0xff, needed);
        emulator::count_launch();
        work();
    });
}

struct DeviceScan {
    template <class T>
    static cudaError_t ExclusiveSum(void* storage, std::size_t& bytes, T* in, T* out, std::size_t count,
                                    cudaStream_t /*stream*/) {
        return with_storage(storage, bytes, [&] {
            emulator::require_device_memory(in, count * sizeof(T));
            emulator::require_device_memory(out, count * sizeof(T));
            std::exclusive_scan(in, in + count, out, T{});
        });
    }
};

} // namespace cub
// NOLINTEND(readability-identifier-naming)
