#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>

namespace pl {

/// A function with a stack of its own, which can be suspended. It runs on the thread that resumes it.
class Fiber {
public:
    /// The function starts at the first `resume`. It may neither return nor throw, and its stack is never unwound.
    explicit Fiber(std::function<void()> function);
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber();

    /// Of the whole process.
    static std::size_t count();

    /// Returns when the function calls `suspend`.
    void resume();
    void suspend();

private:
    /// The Itanium ABI's __cxa_eh_globals.
    struct Exceptions {
        void* caught = nullptr;
        unsigned uncaught = 0;
    };

    static void start();
    void swap_exceptions();

    std::function<void()> function_;
    void* stack_;
    Exceptions exceptions_;
    ucontext_t own_{}, caller_{};
    const void* caller_stack_ = nullptr;
    std::size_t caller_bytes_ = 0;
};

} // namespace pl
