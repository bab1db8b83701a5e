#include "progress.h"

#include "common.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace cli {
namespace {

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

} // namespace

std::string format_duration(double seconds) {
    const auto whole = std::llround(seconds);
    return seconds < 9.95 ? fmt::format("{:.1f} s", seconds)
           : whole < 60   ? fmt::format("{} s", whole)
           : whole < 3600 ? fmt::format("{} min {:02} s", whole / 60, whole % 60)
                          : fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

/// mpirun gives its ranks a terminal, wherever its own output goes.
ProgressMeter::ProgressMeter()
    : on_terminal_(isatty(STDOUT_FILENO) != 0 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) {}

void ProgressMeter::start(double share) {
    first_share_ = share;
    tenths_shown_ = static_cast<int>(10 * share);
    started_ = shown_ = Clock::now();
    std::fflush(stdout);
}

void ProgressMeter::show(double share, const std::function<std::string(double)>& describe) {
    using namespace std::chrono_literals;
    const Clock::time_point now = Clock::now();
    const auto tenths = static_cast<int>(10 * share);
    const bool due =
        on_terminal_ ? now - shown_ > 100ms : (tenths > tenths_shown_ && tenths < 10) || now - shown_ > 60s;
    if (!due || share <= first_share_) {
        return;
    }
    shown_ = now;
    tenths_shown_ = tenths;

    const double elapsed = std::chrono::duration<double>(now - started_).count();
    const std::string text = fmt::format("{:3.0f}%  {}  {} left", 100 * share, describe(elapsed),
                                         format_duration(elapsed * (1 - share) / (share - first_share_)));
    if (!on_terminal_) {
        say(stdout, text + "\n");
        return;
    }
    // A line that wrapped could not be redrawn, so the bar takes what room the text leaves.
    const std::size_t width = terminal_width() - 1,
                      bar = std::clamp<std::size_t>(width - std::min<std::size_t>(width, 65), 5, 40);
    const auto filled = static_cast<std::size_t>(share * static_cast<double>(bar));
    const std::string line = fmt::format("[{:<{}}] {}", std::string(filled, '#'), bar, text);
    say(stdout, "\r" + line.substr(0, width) + "\033[K");
}

void ProgressMeter::clear() const {
    if (on_terminal_) {
        say(stdout, "\r\033[K");
    }
}

} // namespace cli
