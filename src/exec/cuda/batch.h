#pragma once

#include "exec/cuda/fiber.h"
#include "exec/cuda/launch_list.h"
#include "pliant/base/function_ref.h"

#include <deque>
#include <exception>

namespace pl {

/// Runs tasks in lockstep, so that many cost a GPU as few launches and waits as one. Each runs on a fiber until it
/// needs a result, while its loops and copies are only recorded. Then all that was recorded is launched, one copy
/// brings back every task's result, and they go on.
class Batch {
public:
    explicit Batch(cudaStream_t stream) : stream_(stream), launches_(stream) {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    /// If tasks throw, it throws what the first did, once all that have begun have ended.
    void run(Index count, FunctionRef<void(Index)> task);
    bool in_task() const { return running_ != nullptr; }
    LaunchList& launches() { return launches_; }

    /// Whether a transfer of this size is to be made by the next four. A large one gains nothing from company.
    bool takes(std::size_t bytes) const { return in_task() && bytes <= std::size_t{1} << 18; }
    void zero(void* to, std::size_t bytes);
    void copy(void* to, const void* from, std::size_t bytes);
    void upload(void* to, const void* host, std::size_t bytes);
    /// A kernel reads these bytes, so compute-sanitizer's initcheck would report a struct's unwritten padding.
    void download(void* host, const void* from, std::size_t bytes);

    /// Frees memory once the loops that were recorded can no longer use it.
    void release(void* memory) { released_.push_back(memory); }

private:
    struct Download {
        void* host;
        const void* from;
        std::size_t bytes;
    };

    [[noreturn]] void take_tasks();
    void resume(Fiber& fiber);
    void start_tasks();
    void finish_round();
    void free_released();

    cudaStream_t stream_;
    LaunchList launches_;
    const FunctionRef<void(Index)>* task_ = nullptr;
    Index next_ = 0, count_ = 0;
    std::exception_ptr failure_;
    std::deque<Fiber> fibers_;
    std::vector<Fiber*> idle_, waiting_;
    Fiber* running_ = nullptr;
    std::vector<Download> downloads_;
    std::vector<void*> released_;
    void* results_ = nullptr; ///< All the downloads, end to end on the device.
    std::vector<std::byte> host_results_;
};

} // namespace pl
