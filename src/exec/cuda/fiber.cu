#include "exec/cuda/fiber.h"

#include <cxxabi.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace pl {
namespace {

/// As much as a thread has, since CUDA's driver may compile on it. Only the pages that are used take memory.
constexpr std::size_t stack_bytes = std::size_t{8} << 20, guard_bytes = std::size_t{64} << 10;

std::atomic<std::size_t> fiber_count = 0;
thread_local Fiber* resumed_fiber = nullptr; ///< `makecontext` passes no pointers.

// AddressSanitizer must be told of each change of stack.
void leave_stack([[maybe_unused]] void** saved, [[maybe_unused]] const void* next, [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(saved, next, bytes);
#endif
}

void enter_stack([[maybe_unused]] void* saved, [[maybe_unused]] const void** last,
                 [[maybe_unused]] std::size_t* bytes) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(saved, last, bytes);
#endif
}

} // namespace

Fiber::Fiber(std::function<void()> function)
    : function_(std::move(function)), stack_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
    if (stack_ == MAP_FAILED) {
        throw std::bad_alloc();
    }
    madvise(stack_, stack_bytes, MADV_NOHUGEPAGE);
    mprotect(stack_, guard_bytes, PROT_NONE);
    getcontext(&own_);
    own_.uc_stack.ss_sp = stack_;
    own_.uc_stack.ss_size = stack_bytes;
    makecontext(&own_, start, 0);
    ++fiber_count;
}

Fiber::~Fiber() {
    munmap(stack_, stack_bytes);
    --fiber_count;
}

std::size_t Fiber::count() {
    return fiber_count;
}

void Fiber::start() {
    Fiber& self = *resumed_fiber;
    enter_stack(nullptr, &self.caller_stack_, &self.caller_bytes_);
    self.function_();
}

/// The C++ runtime keeps these for each thread, and a fiber may be suspended within a handler.
void Fiber::swap_exceptions() {
    void* const of_thread = abi::__cxa_get_globals();
    Exceptions theirs;
    std::memcpy(static_cast<void*>(&theirs), of_thread, sizeof theirs);
    std::memcpy(of_thread, &exceptions_, sizeof theirs);
    exceptions_ = theirs;
}

void Fiber::resume() {
    resumed_fiber = this;
    void* saved = nullptr;
    leave_stack(&saved, stack_, stack_bytes);
    swap_exceptions();
    swapcontext(&caller_, &own_);
    swap_exceptions();
    enter_stack(saved, nullptr, nullptr);
}

void Fiber::suspend() {
    void* saved = nullptr;
    leave_stack(&saved, caller_stack_, caller_bytes_);
    swapcontext(&own_, &caller_);
    enter_stack(saved, &caller_stack_, &caller_bytes_);
}

} // namespace pl
