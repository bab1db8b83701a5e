#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace cli {

/// A bar that redraws itself on a terminal; anywhere else, a plain line for each tenth of the run or each minute.
class ProgressMeter {
public:
    ProgressMeter();

    /// With this share of the work done already.
    void start(double share);
    /// describe(seconds since the start) gives the words, if a line is due.
    void show(double share, const std::function<std::string(double)>& describe);
    /// Takes the bar away, to make room for the last word.
    void clear() const;

private:
    using Clock = std::chrono::steady_clock;

    double first_share_ = 0;
    bool on_terminal_;
    Clock::time_point started_, shown_;
    int tenths_shown_ = 0;
};

/// Such as "12 s" or "3 h 05 min".
std::string format_duration(double seconds);

} // namespace cli
