#pragma once

#include "exec/cuda/fiber.h"
#include "exec/cuda/launch_list.h"
#include "exec/cuda/memory_pool.h"
#include "pliant/base/function_ref.h"

#include <deque>
#include <exception>

namespace pl {

/// Runs tasks in lockstep, so that many cost a GPU as few launches and waits as one. Each runs on a fiber until it
/// needs a result, while its loops and copies are only recorded. Then all that was recorded is launched, one copy
/// brings back every task's result, and they go on.
class Batch {
public:
    explicit Batch(cudaStream_t stream) : stream_(stream), launches_(stream), memory_(stream) {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() { memory_.release(results_); }

    /// If tasks throw, it throws what the first did, once all that have begun have ended. A task may call it too: its
    /// own tasks then join the rest, and what they throw ends no others.
    void run(Index count, FunctionRef<void(Index)> task);
    bool in_task() const { return running_.fiber != nullptr; }
    LaunchList& launches() { return launches_; }
    /// Returns once all that the caller has recorded is on the stream.
    void catch_up();

    /// Whether a transfer of this size is to be made by the next four. A large one gains nothing from company.
    bool takes(std::size_t bytes) const { return in_task() && bytes <= std::size_t{1} << 18; }
    void zero(void* to, std::size_t bytes);
    void copy(void* to, const void* from, std::size_t bytes);
    void upload(void* to, const void* host, std::size_t bytes);
    /// A kernel reads these bytes, so compute-sanitizer's initcheck would report a struct's unwritten padding.
    void download(void* host, const void* from, std::size_t bytes);

    void* allocate(std::size_t bytes) { return memory_.allocate(bytes); }
    void release(void* memory);
    void free_spares() { memory_.free_spares(); }

private:
    /// The tasks of one call of `run`.
    struct Group {
        FunctionRef<void(Index)> task;
        Index count, begun = 0, ended = 0;
        std::exception_ptr failure{};
        Fiber* caller = nullptr;
        Group* outer = nullptr;

        bool has_more() const { return begun < count && !failure; }
    };
    struct Task {
        Fiber* fiber = nullptr;
        Group* group = nullptr;
    };
    struct Download {
        void* host;
        const void* from;
        std::size_t bytes;
    };

    void run_all();
    [[noreturn]] void take_tasks();
    void return_if_done(const Group& group);
    void resume(Task task);
    void suspend();
    void start_tasks(Group& group);
    void finish_downloads();

    cudaStream_t stream_;
    LaunchList launches_;
    MemoryPool memory_;
    std::deque<Fiber> fibers_;
    std::vector<Fiber*> idle_;
    Task running_;
    std::vector<Group*> unstarted_;
    /// These go on once what is recorded has been launched, and those once the downloads have come.
    std::vector<Task> ready_, waiting_;
    std::exception_ptr failure_; ///< Of the GPU, which ends all tasks.
    std::vector<Download> downloads_;
    std::vector<void*> released_; ///< Recorded loops may still use these.
    void* results_ = nullptr;     ///< All the downloads, end to end on the device.
    std::vector<std::byte> host_results_;
};

} // namespace pl
