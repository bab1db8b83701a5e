#include "common.h"

#include <pliant/error.h>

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

pl::Device choose_device(const SceneOptions& options, std::string& remark) {
    if (options.backend != "cpu") {
        try {
            return pl::Device::cuda();
        } catch (const pl::DeviceError& error) {
            if (options.backend == "cuda") {
                throw pl::InputError("--backend cuda", fmt::format("{}; use --backend cpu", error.what()));
            }
            remark = fmt::format("Using the CPU, since {}.\n", error.what());
        }
    }
    return pl::Device::cpu(options.threads);
}

void print_warnings(std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
        fmt::print(stderr, "warning: {}\n", warning);
    }
}

std::string describe_device(const pl::Device& device) {
    return device.backend == pl::Backend::cuda ? fmt::format("GPU {}", device.gpu)
                                               : fmt::format("{} CPU thread{} ({})", device.threads,
                                                             device.threads == 1 ? "" : "s", device.instruction_set);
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
