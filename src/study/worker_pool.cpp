#include "study/worker_pool.h"

#include "study/sample_run.h"

#include <utility>

namespace pl::study {

WorkerPool::WorkerPool(const Design& design, const Device& device, int workers) {
    for (int w = 0; w < workers; ++w) {
        try {
            workers_.emplace_back([this, &design, device] { work(design, device); });
        } catch (const std::system_error&) { // The destructor must run, to end the others.
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
        }
    }
}

WorkerPool::~WorkerPool() {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
    submitted_.notify_all();
}

void WorkerPool::submit(std::size_t run) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(run);
    submitted_.notify_one();
}

std::optional<std::size_t> WorkerPool::take_back() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) {
        return {};
    }
    const std::size_t run = waiting_.front();
    waiting_.pop_front();
    return run;
}

std::vector<Record> WorkerPool::collect(std::chrono::microseconds timeout) {
    std::unique_lock lock(mutex_);
    finished_.wait_for(lock, timeout, [this] { return !records_.empty() || failure_; });
    if (records_.empty() && failure_) {
        std::rethrow_exception(failure_);
    }
    return std::exchange(records_, {});
}

void WorkerPool::work(const Design& design, const Device& device) {
    const std::function<bool()> keep_going = [this] { return !ending_; };
    for (std::unique_lock lock(mutex_);;) {
        submitted_.wait(lock, [this] { return ending_ || (!waiting_.empty() && !failure_); });
        if (ending_) {
            return;
        }
        const std::size_t run = waiting_.front();
        waiting_.pop_front();
        lock.unlock();
        try {
            std::optional<Record> record = run_sample(design, design.run(run), device, keep_going);
            lock.lock();
            if (record) {
                records_.push_back(std::move(*record));
            }
        } catch (...) {
            if (!lock) {
                lock.lock();
            }
            failure_ = std::current_exception();
        }
        finished_.notify_one();
    }
}

} // namespace pl::study
