#pragma once

#include <pliant/run.h>

#include <chrono>

namespace cli {

/// A bar that redraws itself on a terminal; anywhere else, a plain line for each tenth of the run or each minute.
class ProgressMeter {
public:
    explicit ProgressMeter(const pl::TimeDef& time);

    void start();
    void show(const pl::Progress& progress);
    /// Takes the bar away, to make room for the last word.
    void clear() const;

private:
    using Clock = std::chrono::steady_clock;

    pl::TimeDef time_;
    bool on_terminal_;
    Clock::time_point started_, shown_;
    int tenths_shown_ = 0;
};

/// Such as "12 s" or "3 h 05 min".
std::string format_duration(double seconds);

} // namespace cli
