#include "common.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace cli {
namespace {

std::atomic<int> caught = 0;

void catch_signal(int number) {
    caught = number;
    std::signal(number, SIG_DFL);
}

} // namespace

void print_warnings(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
        fmt::print(stderr, "warning: {}\n", warning);
    }
}

std::filesystem::path folder_for(const SceneOptions& options, const std::string& suffix) {
    return options.out.empty() ? ("results" / options.scene.stem()).concat(suffix) : options.out;
}

void catch_signals() {
    std::signal(SIGINT, catch_signal);
    std::signal(SIGTERM, catch_signal);
    std::signal(SIGPIPE, SIG_IGN); // The work matters more than its progress lines.
}

int caught_signal() {
    return caught;
}

} // namespace cli
