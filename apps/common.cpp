#include "common.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace cli {
namespace {

std::atomic<int> caught = 0;

void catch_signal(int number) {
    caught = number;
    if (number != SIGHUP) { // A terminal that closes may send that twice: once itself, and once through the shell.
        std::signal(number, SIG_DFL);
    }
}

} // namespace

void say(std::FILE* stream, const std::string& text) {
    std::fputs(text.c_str(), stream);
    std::fflush(stream);
}

void report_set_aside(const std::filesystem::path& previous) {
    say(stdout, fmt::format("The earlier results are set aside in {0}, until the next run here replaces them.\n"
                            "To resume them, give the command that made them with --out {0} --resume\n",
                            previous.string()));
}

void print_warnings(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
        say(stderr, fmt::format("warning: {}\n", warning));
    }
}

std::filesystem::path folder_for(const SceneOptions& options, const std::string& suffix) {
    return options.out.empty() ? ("results" / options.scene.stem()).concat(suffix) : options.out;
}

void catch_signals() {
    std::signal(SIGINT, catch_signal);
    std::signal(SIGTERM, catch_signal);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) { // Under nohup it stays ignored.
        std::signal(SIGHUP, catch_signal);
    }
    std::signal(SIGPIPE, SIG_IGN); // The work matters more than its progress lines.
}

int caught_signal() {
    return caught;
}

} // namespace cli
