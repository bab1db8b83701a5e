// The threads of one process that work through runs.
#pragma once

#include "pliant/device.h"
#include "study/record.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace pl::study {

/// How a process works through runs.
struct Workers {
    Device device; ///< Each thread has one of its own.
    int threads = 1;
    int runs_each = 1;       ///< A thread takes this many together, and they share its launches on a GPU.
    bool falls_back = false; ///< Whether a thread goes on with the CPU if its GPU fails.

    int at_once() const { return threads * runs_each; }
};

class WorkerPool {
public:
    /// The design must outlive it.
    WorkerPool(const Design& design, const Workers& workers);
    WorkerPool(const WorkerPool&) = delete;
    WorkerPool& operator=(const WorkerPool&) = delete;
    /// Gives up the runs that are under way.
    ~WorkerPool();

    void submit(std::span<const std::size_t> runs);
    /// Takes back the next that no worker has begun.
    std::optional<std::size_t> take_back();

    /// The runs that have finished, after waiting this long for one. Throws what a worker has thrown.
    std::vector<Record> collect(std::chrono::microseconds timeout);

private:
    void work(Workers own);
    /// Waits for some runs. There are none once the pool is ending.
    std::vector<std::size_t> take(std::size_t most);
    /// Removes each run from the list as it ends.
    void run_together(std::vector<std::size_t>& runs, const Device& device, const std::optional<std::string>& warning);

    const Design* design_;
    std::mutex mutex_;
    std::condition_variable submitted_, finished_;
    std::deque<std::size_t> waiting_;
    std::vector<Record> records_;
    std::exception_ptr failure_;
    std::atomic<bool> ending_ = false;
    std::vector<std::jthread> workers_; // Last, so that they are joined before the rest is destroyed.
};

} // namespace pl::study
