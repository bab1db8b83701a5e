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

class WorkerPool {
public:
    /// Each worker has a `device` of its own. The design must outlive it.
    WorkerPool(const Design& design, const Device& device, int workers);
    WorkerPool(const WorkerPool&) = delete;
    WorkerPool& operator=(const WorkerPool&) = delete;
    /// Gives up the runs that are under way.
    ~WorkerPool();

    void submit(std::size_t run);
    /// Takes back the next that no worker has begun.
    std::optional<std::size_t> take_back();

    /// The runs that have finished, after waiting this long for one. Throws what a worker has thrown.
    std::vector<Record> collect(std::chrono::microseconds timeout);

private:
    void work(const Design& design, const Device& device);

    std::mutex mutex_;
    std::condition_variable submitted_, finished_;
    std::deque<std::size_t> waiting_;
    std::vector<Record> records_;
    std::exception_ptr failure_;
    std::atomic<bool> ending_ = false;
    std::vector<std::jthread> workers_; // Last, so that they are joined before the rest is destroyed.
};

} // namespace pl::study
