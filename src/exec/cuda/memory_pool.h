#pragma once

#include <cuda_runtime.h>

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace pl {

/// The device memory of one stream. Allocating and freeing wait for the whole GPU, so a block is kept for reuse if
/// one of its size has been released before. Work that repeats then does neither, and what a buffer outgrows is freed.
class MemoryPool {
public:
    explicit MemoryPool(cudaStream_t stream) : stream_(stream) {}
    MemoryPool(const MemoryPool&) = delete;
    MemoryPool& operator=(const MemoryPool&) = delete;
    ~MemoryPool() { free_spares(); }

    void* allocate(std::size_t bytes);
    /// Work that is already on the stream may still use the memory.
    void release(void* memory) noexcept;
    void free_spares() noexcept;

private:
    static constexpr std::size_t most_sizes = 1 << 16;

    cudaStream_t stream_;
    std::unordered_set<std::size_t> released_sizes_;
    std::unordered_map<void*, std::size_t> in_use_;
    std::multimap<std::size_t, void*> spares_;
    std::size_t used_bytes_ = 0, most_used_bytes_ = 0, spare_bytes_ = 0;
};

} // namespace pl
