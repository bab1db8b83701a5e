#pragma once

#include "pliant/exec/cuda/batched_loop.cuh"

#include <span>
#include <vector>

namespace pl {

/// The loops of several independent tasks, which are recorded and then launched together (horizontal fusion). Each
/// task's loops keep their order, and those of different tasks that have the same kernel become one launch.
class LaunchList {
public:
    explicit LaunchList(cudaStream_t stream) : stream_(stream) {}
    LaunchList(const LaunchList&) = delete;
    LaunchList& operator=(const LaunchList&) = delete;
    ~LaunchList();

    /// The loops that follow are independent of those before.
    void begin_task();
    /// `trailer` is placed right after the body.
    void add(BatchedKernel kernel, Index count, const void* body, std::size_t bytes,
             std::span<const std::byte> trailer = {});
    /// Whether any have been added since `begin_task`.
    bool has_loops_of_task() const { return !tasks_.empty() && tasks_.back().end > tasks_.back().next; }
    /// Queues on the stream all that has been recorded.
    void submit();
    void clear();

    /// Waits for the stream, after which the host's copies of earlier tables can be overwritten.
    void wait();

private:
    struct Loop {
        BatchedKernel kernel;
        Index count;
        std::size_t body;
    };
    /// A range of `loops_`.
    struct Task {
        std::size_t next, end;
    };
    struct Launch {
        BatchedKernel kernel;
        std::size_t first; ///< In `table_`.
        Index loops = 0, warps = 0;
    };

    std::size_t append(const void* from, std::size_t bytes);
    void merge();
    void upload();

    cudaStream_t stream_;
    std::vector<Loop> loops_;
    std::vector<Task> tasks_;
    std::vector<Launch> launches_;
    std::vector<BatchedLoop> table_;
    std::vector<std::byte> bytes_; ///< The bodies, and then the table.
    /// A copy from pinned memory does not wait for the GPU, so each upload takes the next part of that.
    void *pinned_ = nullptr, *on_device_ = nullptr;
    std::size_t pinned_size_ = 0, pinned_used_ = 0, device_size_ = 0;
};

} // namespace pl
