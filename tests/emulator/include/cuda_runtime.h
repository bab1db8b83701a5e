// Stands in for the part of CUDA that pliant uses, so that a host compiler can build the real kernels and run them.
// The names are CUDA's.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#pragma once

#include "emulator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __noinline__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static // Blocks run one at a time, and each finds what the last one left.

struct dim3 {
    unsigned x;
    dim3(unsigned width = 1) : x(width) {}
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

struct alignas(16) float4 {
    float x, y, z, w;
};

inline float4 make_float4(float x, float y, float z, float w) {
    return {x, y, z, w};
}
inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}
inline int __popc(unsigned bits) {
    return std::popcount(bits);
}
inline unsigned __float_as_uint(float value) {
    return std::bit_cast<unsigned>(value);
}

/// Saturates, as the hardware does.
inline long long __float2ll_rn(float value) {
    value *= emulator::faults().converts_wrongly && value < 0 ? 0.999F : 1;
    return std::isnan(value) ? INT64_MIN : value >= 0x1p63F ? INT64_MAX : std::llrint(std::max(value, -0x1p63F));
}

inline void __syncthreads() {
    emulator::block_barrier();
}
inline void __threadfence() {}
inline void __syncwarp(unsigned mask = ~0U) {
    emulator::warp_exchange(emulator::Collective::sync, mask, 0);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
    return std::bit_cast<T>(
        emulator::warp_exchange(emulator::Collective::shuffle, mask, std::bit_cast<unsigned>(value))[lane & 31]);
}

inline unsigned __ballot_sync(unsigned mask, int condition) {
    const unsigned* votes = emulator::warp_exchange(emulator::Collective::ballot, mask, condition != 0 ? 1 : 0);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; ++lane) {
        ballot |= votes[lane] << lane;
    }
    return ballot;
}

inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
    const bool lost = emulator::faults().loses_additions && value % 64 == 1;
    return std::exchange(*at, *at + (lost ? 0 : value));
}
inline unsigned atomicAdd(unsigned* at, unsigned value) {
    return std::exchange(*at, *at + value);
}
inline unsigned atomicOr(unsigned* at, unsigned value) {
    return std::exchange(*at, *at | value);
}
inline unsigned atomicMax(unsigned* at, unsigned value) {
    return std::exchange(*at, std::max(*at, value));
}
inline unsigned atomicMin(unsigned* at, unsigned value) {
    return std::exchange(*at, std::min(*at, value));
}

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorLaunchFailure = 719,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

using cudaStream_t = struct CUstream_st*;
constexpr unsigned cudaStreamNonBlocking = 1;

struct cudaUUID_t {
    char bytes[16];
};

struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    std::size_t totalGlobalMem;
    int major, minor;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream = nullptr;
};

cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);

namespace emulator {

/// Runs `work` with device memory open. If it throws, returns `error`, and cudaGetErrorString then gives the reason.
cudaError_t on_device(cudaError_t error, const std::function<void()>& work);

template <class T>
void check_argument(const T& argument) {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel's arguments are copied as bytes");
#if __has_builtin(__builtin_clear_padding) // Padding may hold anything, stale pointers included.
    T copy = argument;
    __builtin_clear_padding(&copy);
    refuse_host_pointers(&copy, sizeof(T));
#else
    static_cast<void>(argument);
#endif
}

} // namespace emulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a parameter that is a pointer counts as one.
    static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel takes at most 4 KB of arguments");
    const auto run = [&](Parameters... copies) {
        (emulator::check_argument(copies), ...);
        emulator::run_grid(config->gridDim.x, config->blockDim.x, [&] { kernel(copies...); });
    };
    return emulator::on_device(cudaErrorLaunchFailure, [&] { run(std::forward<Arguments>(arguments)...); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
