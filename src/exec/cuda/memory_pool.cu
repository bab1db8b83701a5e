#include "exec/cuda/memory_pool.h"

#include "pliant/exec/cuda/launch.cuh"

#include <algorithm>

namespace pl {

void* MemoryPool::allocate(std::size_t bytes) {
    void* memory = nullptr;
    if (const auto spare = spares_.lower_bound(bytes); spare != spares_.end() && spare->first <= bytes + bytes / 4) {
        bytes = spare->first;
        memory = spare->second;
        spare_bytes_ -= bytes;
        spares_.erase(spare);
    } else {
        if (spare_bytes_ > most_used_bytes_) { // They are of sizes that no one asks for.
            free_spares();
        }
        cudaError_t status = cudaMalloc(&memory, bytes);
        if (status != cudaSuccess && !spares_.empty()) {
            cudaGetLastError();
            free_spares();
            status = cudaMalloc(&memory, bytes);
        }
        check_cuda(status, "allocating memory");
    }
    in_use_[memory] = bytes;
    used_bytes_ += bytes;
    most_used_bytes_ = std::max(most_used_bytes_, used_bytes_);
    return memory;
}

void MemoryPool::release(void* memory) noexcept {
    const auto block = in_use_.extract(memory);
    if (!block) {
        return;
    }
    const std::size_t bytes = block.mapped();
    used_bytes_ -= bytes;
    if (released_sizes_.size() > most_sizes) {
        released_sizes_.clear();
    }
    if (released_sizes_.insert(bytes).second) {
        cudaStreamSynchronize(stream_);
        cudaFree(memory);
    } else {
        spare_bytes_ += bytes;
        spares_.emplace(bytes, memory);
    }
}

void MemoryPool::free_spares() noexcept {
    if (!spares_.empty()) {
        cudaStreamSynchronize(stream_);
    }
    for (const auto& [bytes, memory] : spares_) {
        cudaFree(memory);
    }
    spares_.clear();
    spare_bytes_ = 0;
}

} // namespace pl
