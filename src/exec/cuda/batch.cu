#include "exec/cuda/batch.h"

#include "pliant/exec/cuda/launch.cuh"
#include "pliant/portable.h"

#include <cstring>
#include <utility>

namespace pl {
namespace {

/// Each takes two of the 65,530 mappings that Linux gives a process. Further tasks begin as others of their group end.
constexpr std::size_t most_fibers = 4096;

/// A copy, or a clearing if `from` is null, by the widest units that divide it.
struct alignas(BatchedLoop::alignment) Transfer {
    void* to;
    const void* from;
    Index unit;
    bool from_trailer; ///< Whether the source lies right after this.

    template <class Unit>
    PL_HD void move(Index i) const {
        const auto* source = static_cast<const Unit*>(from_trailer ? this + 1 : from);
        static_cast<Unit*>(to)[i] = source != nullptr ? source[i] : Unit{};
    }

    PL_HD void operator()(Index i) const { unit == 1 ? move<std::uint8_t>(i) : move<std::uint64_t>(i); }
};

void add_transfer(LaunchList& launches, void* to, const void* from, std::size_t bytes,
                  std::span<const std::byte> trailer = {}) {
    const std::size_t bits = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes;
    const Transfer transfer{to, from, bits % 8 == 0 ? 8U : 1U, !trailer.empty()};
    launches.add(batched_kernel<Transfer>, static_cast<Index>(bytes / transfer.unit), &transfer, sizeof(Transfer),
                 trailer);
}

} // namespace

void Batch::run(Index count, FunctionRef<void(Index)> task) {
    Group group{.task = task, .count = count, .caller = running_.fiber, .outer = running_.group};
    unstarted_.push_back(&group);
    if (in_task()) {
        running_.fiber->suspend(); // The last of its tasks to end makes it ready.
        launches_.begin_task();
    } else {
        run_all();
    }
    if (group.failure) {
        std::rethrow_exception(group.failure);
    }
}

void Batch::run_all() {
    while (!unstarted_.empty() || !ready_.empty()) {
        // What is made ready in a round must follow what is recorded in it, so it goes on in the next.
        const std::vector<Group*> groups = std::exchange(unstarted_, {});
        for (const Task task : std::exchange(ready_, {})) {
            resume(task);
        }
        for (Group* group : groups) {
            start_tasks(*group);
        }
        try {
            launches_.submit();
            for (void* memory : std::exchange(released_, {})) {
                memory_.release(memory);
            }
            if (ready_.empty() && unstarted_.empty()) {
                finish_downloads();
                ready_.swap(waiting_);
            }
        } catch (...) {
            failure_ = failure_ ? failure_ : std::current_exception();
            launches_.clear();
        }
        if (failure_) { // The tasks that wait are resumed, to throw it on their own stacks.
            downloads_.clear();
            ready_.insert(ready_.end(), waiting_.begin(), waiting_.end());
            waiting_.clear();
        }
    }
    for (void* memory : std::exchange(released_, {})) {
        memory_.release(memory);
    }
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, {}));
    }
}

/// A fiber goes on to the next task of its group unless its own waits, so tasks that never wait need only one.
void Batch::take_tasks() {
    while (true) {
        Group& group = *running_.group;
        do {
            try {
                launches_.begin_task();
                group.task(group.begun++);
            } catch (...) {
                group.failure = group.failure ? group.failure : std::current_exception();
            }
            ++group.ended;
        } while (group.has_more());
        return_if_done(group);
        idle_.push_back(running_.fiber);
        running_.fiber->suspend();
    }
}

void Batch::return_if_done(const Group& group) {
    if (group.ended == group.begun && group.caller != nullptr) {
        ready_.push_back({group.caller, group.outer});
    }
}

void Batch::resume(Task task) {
    running_ = task;
    task.fiber->resume();
    running_ = {};
}

void Batch::suspend() {
    running_.fiber->suspend();
    launches_.begin_task();
    if (const std::exception_ptr failure = failure_ ? failure_ : running_.group->failure) {
        std::rethrow_exception(failure);
    }
}

void Batch::start_tasks(Group& group) {
    // Each group gets one fiber whatever the limit, or their callers could hold all of them.
    while (group.has_more() && (!idle_.empty() || Fiber::count() < most_fibers || group.begun == 0)) {
        try {
            if (idle_.empty()) {
                idle_.push_back(&fibers_.emplace_back([this] { take_tasks(); }));
            }
        } catch (const std::bad_alloc&) {
            group.failure = std::current_exception();
            return_if_done(group);
            return;
        }
        Fiber* fiber = idle_.back();
        idle_.pop_back();
        resume({fiber, &group});
    }
}

void Batch::catch_up() {
    if (in_task() && launches_.has_loops_of_task()) {
        ready_.push_back(running_);
        suspend();
    }
}

void Batch::release(void* memory) {
    if (in_task()) {
        released_.push_back(memory);
    } else {
        memory_.release(memory);
    }
}

void Batch::finish_downloads() {
    const auto room_for = [](const Download& download) { return round_up<std::size_t>(download.bytes, 8); };
    std::size_t total = 0;
    for (const Download& download : downloads_) {
        total += room_for(download);
    }
    if (total == 0) {
        return;
    }
    if (total > host_results_.size()) {
        host_results_.clear();
        memory_.release(std::exchange(results_, nullptr));
        results_ = memory_.allocate(2 * total);
        host_results_.resize(2 * total);
    }
    std::size_t at = 0;
    for (const Download& download : downloads_) {
        launches_.begin_task();
        add_transfer(launches_, static_cast<std::byte*>(results_) + at, download.from, download.bytes);
        at += room_for(download);
    }
    launches_.submit();
    check_cuda(cudaMemcpyAsync(host_results_.data(), results_, total, cudaMemcpyDeviceToHost, stream_),
               "copying memory");
    launches_.wait();
    at = 0;
    for (const Download& download : downloads_) {
        std::memcpy(download.host, host_results_.data() + at, download.bytes);
        at += room_for(download);
    }
    downloads_.clear();
}

void Batch::zero(void* to, std::size_t bytes) {
    add_transfer(launches_, to, nullptr, bytes);
}

void Batch::copy(void* to, const void* from, std::size_t bytes) {
    add_transfer(launches_, to, from, bytes);
}

void Batch::upload(void* to, const void* host, std::size_t bytes) {
    add_transfer(launches_, to, nullptr, bytes, {static_cast<const std::byte*>(host), bytes});
}

void Batch::download(void* host, const void* from, std::size_t bytes) {
    if (bytes == 0) {
        return;
    }
    downloads_.push_back({host, from, bytes});
    waiting_.push_back(running_);
    suspend();
}

} // namespace pl
