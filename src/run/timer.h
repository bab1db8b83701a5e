#pragma once

#include <chrono>

namespace pl {

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Adds its own lifetime to a count of seconds.
class Timer {
public:
    explicit Timer(double& seconds) : seconds_(&seconds) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { *seconds_ += watch_.seconds(); }

private:
    double* seconds_;
    Stopwatch watch_;
};

} // namespace pl
