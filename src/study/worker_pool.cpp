#include "study/worker_pool.h"

#include "exec/tasks.h"
#include "pliant/error.h"
#include "study/sample_run.h"

#include <utility>

namespace pl::study {

WorkerPool::WorkerPool(const Design& design, const Workers& workers) : design_(&design) {
    for (int w = 0; w < workers.threads; ++w) {
        try {
            workers_.emplace_back([this, workers] { work(workers); });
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

void WorkerPool::submit(std::span<const std::size_t> runs) {
    const std::scoped_lock lock(mutex_);
    waiting_.insert(waiting_.end(), runs.begin(), runs.end());
    submitted_.notify_all();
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

std::vector<std::size_t> WorkerPool::take(std::size_t most) {
    std::unique_lock lock(mutex_);
    submitted_.wait(lock, [this] { return ending_ || (!waiting_.empty() && !failure_); });
    const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(ending_ ? 0 : min(most, waiting_.size()));
    std::vector<std::size_t> runs(waiting_.begin(), end);
    waiting_.erase(waiting_.begin(), end);
    return runs;
}

void WorkerPool::run_together(std::vector<std::size_t>& runs, const Device& device,
                              const std::optional<std::string>& warning) {
    const std::function<bool()> keep_going = [this] { return !ending_; };
    const std::vector<std::size_t> all = runs;
    const auto run_one = [&](Index i) {
        std::optional<Record> record = run_sample(*design_, design_->run(all[i]), device, keep_going);
        std::erase(runs, all[i]);
        if (record) {
            if (warning) {
                record->warnings.push_back(*warning);
            }
            const std::scoped_lock lock(mutex_);
            records_.push_back(std::move(*record));
            finished_.notify_one();
        }
    };
    if (all.size() == 1) {
        run_one(0);
    } else {
        for_each_task(*make_executor(device), static_cast<Index>(all.size()), run_one);
    }
}

void WorkerPool::work(Workers own) {
    std::optional<std::string> warning;
    for (std::vector<std::size_t> runs; !(runs = take(own.runs_each)).empty();) {
        const auto taken = static_cast<int>(runs.size());
        try {
            try {
                run_together(runs, own.device, warning);
            } catch (const DeviceError& error) {
                if (taken > 1) { // Fewer may fit in its memory.
                    own.runs_each = taken / 2;
                } else if (std::exchange(own.falls_back, false)) {
                    warning = std::string("the CPU is used, since ") + error.what();
                    own = {Device::cpu(own.device.threads)};
                } else {
                    throw;
                }
                const std::scoped_lock lock(mutex_);
                waiting_.insert(waiting_.begin(), runs.begin(), runs.end());
            }
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
            finished_.notify_one();
        }
    }
}

} // namespace pl::study
