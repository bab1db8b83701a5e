#include "exec/cuda/batch.h"

#include "pliant/exec/cuda/launch.cuh"
#include "pliant/portable.h"

#include <cstring>
#include <utility>

namespace pl {
namespace {

/// Each takes two of the 65,530 mappings that Linux gives a process. Further tasks begin as others end.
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

Batch::~Batch() {
    if (results_ != nullptr) {
        cudaFree(results_);
    }
}

void Batch::run(Index count, FunctionRef<void(Index)> task) {
    task_ = &task;
    next_ = 0;
    count_ = count;
    do {
        for (Fiber* fiber : std::exchange(waiting_, {})) {
            resume(*fiber);
        }
        try {
            start_tasks();
            finish_round();
        } catch (...) { // The tasks that wait are resumed, to throw it on their own stacks.
            failure_ = failure_ ? failure_ : std::current_exception();
            launches_.clear();
        }
        downloads_.clear();
    } while (!waiting_.empty());
    if (!released_.empty()) {
        cudaStreamSynchronize(stream_);
    }
    free_released();
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, {}));
    }
}

/// A fiber goes on to the next task unless its own waits, so tasks that never wait need only one.
void Batch::take_tasks() {
    while (true) {
        while (next_ < count_ && !failure_) {
            try {
                launches_.begin_task();
                (*task_)(next_++);
            } catch (...) {
                failure_ = failure_ ? failure_ : std::current_exception();
            }
        }
        idle_.push_back(running_);
        running_->suspend();
    }
}

void Batch::resume(Fiber& fiber) {
    running_ = &fiber;
    fiber.resume();
    running_ = nullptr;
}

void Batch::start_tasks() {
    while (next_ < count_ && !failure_ && waiting_.size() < most_fibers) {
        if (idle_.empty()) {
            idle_.push_back(&fibers_.emplace_back([this] { take_tasks(); }));
        }
        Fiber& fiber = *idle_.back();
        idle_.pop_back();
        resume(fiber);
    }
}

void Batch::finish_round() {
    launches_.submit();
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
        if (results_ != nullptr) {
            release(std::exchange(results_, nullptr));
        }
        check_cuda(cudaMalloc(&results_, 2 * total), "allocating memory");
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
    free_released();
}

void Batch::free_released() {
    for (void* memory : std::exchange(released_, {})) {
        cudaFree(memory);
    }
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
    running_->suspend();
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    launches_.begin_task();
}

} // namespace pl
