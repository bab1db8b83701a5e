#include "exec/cuda/launch_list.h"

#include "pliant/exec/cuda/launch.cuh"

#include <algorithm>
#include <cstring>
#include <utility>

namespace pl {

LaunchList::~LaunchList() {
    if (pinned_ != nullptr) {
        cudaStreamSynchronize(stream_);
        cudaFreeHost(pinned_);
    }
    if (on_device_ != nullptr) {
        cudaFree(on_device_);
    }
}

void LaunchList::begin_task() {
    tasks_.push_back({loops_.size(), loops_.size()});
}

std::size_t LaunchList::append(const void* from, std::size_t bytes) {
    bytes_.resize(round_up<std::size_t>(bytes_.size(), BatchedLoop::alignment));
    const auto* first = static_cast<const std::byte*>(from);
    bytes_.insert(bytes_.end(), first, first + bytes);
    return bytes_.size() - bytes;
}

void LaunchList::add(BatchedKernel kernel, Index count, const void* body, std::size_t bytes,
                     std::span<const std::byte> trailer) {
    if (count == 0) {
        return;
    }
    if (tasks_.empty()) {
        begin_task();
    }
    loops_.push_back({kernel, count, append(body, bytes)});
    bytes_.insert(bytes_.end(), trailer.begin(), trailer.end());
    ++tasks_.back().end;
}

/// The task with the most loops left chooses each kernel. Tasks that do the same stay in step, so the number of
/// launches depends on how many kinds of task there are, and not on how many of each.
void LaunchList::merge() {
    launches_.clear();
    table_.clear();
    const auto left = [](const Task& task) { return task.end - task.next; };
    while (true) {
        std::erase_if(tasks_, [&](const Task& task) { return left(task) == 0; });
        if (tasks_.empty()) {
            return;
        }
        const auto longest = std::max_element(tasks_.begin(), tasks_.end(),
                                              [&](const Task& a, const Task& b) { return left(a) < left(b); });
        Launch merged{loops_[longest->next].kernel, table_.size()};
        for (Task& task : tasks_) {
            if (const Loop& loop = loops_[task.next]; loop.kernel == merged.kernel) {
                table_.push_back({merged.warps, loop.count, loop.body});
                merged.warps += divide_up(loop.count, Index{BatchedLoop::warp});
                ++merged.loops;
                ++task.next;
            }
        }
        launches_.push_back(merged);
    }
}

void LaunchList::upload() {
    const std::size_t bytes = bytes_.size();
    if (bytes > device_size_) {
        wait();
        device_size_ = pinned_size_ = 0;
        if (on_device_ != nullptr) {
            cudaFree(std::exchange(on_device_, nullptr));
        }
        if (pinned_ != nullptr) {
            cudaFreeHost(std::exchange(pinned_, nullptr));
        }
        // The host's memory has room for the tables of all the work that is usually queued between two waits.
        // Its pages are locked, so large tables are waited for instead.
        const std::size_t size = std::max(2 * bytes, std::size_t{1} << 18);
        const std::size_t pinned = std::max(size, std::min(16 * size, std::size_t{1} << 26));
        check_cuda(cudaMalloc(&on_device_, size), "allocating memory");
        check_cuda(cudaMallocHost(&pinned_, pinned), "allocating pinned memory");
        device_size_ = size;
        pinned_size_ = pinned;
    }
    if (pinned_used_ + bytes > pinned_size_) {
        wait();
    }
    void* staged = std::memcpy(static_cast<std::byte*>(pinned_) + pinned_used_, bytes_.data(), bytes);
    pinned_used_ += bytes;
    check_cuda(cudaMemcpyAsync(on_device_, staged, bytes, cudaMemcpyHostToDevice, stream_), "copying memory");
}

void LaunchList::submit() {
    if (!loops_.empty()) {
        merge();
        const std::size_t table = append(table_.data(), table_.size() * sizeof(BatchedLoop));
        upload();
        const auto* bodies = static_cast<const std::byte*>(on_device_);
        for (const Launch& merged : launches_) {
            constexpr Index threads = BatchedLoop::threads;
            launch(stream_, merged.kernel, divide_up(merged.warps, threads / BatchedLoop::warp), threads,
                   reinterpret_cast<const BatchedLoop*>(bodies + table) + merged.first, merged.loops, bodies);
        }
    }
    clear();
}

void LaunchList::clear() {
    loops_.clear();
    tasks_.clear();
    bytes_.clear();
}

void LaunchList::wait() {
    check_cuda(cudaStreamSynchronize(stream_), "running kernels");
    pinned_used_ = 0;
}

} // namespace pl
