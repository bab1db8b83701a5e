// The choice of a device, and pliant devices.
#include "device.h"

#include <pliant/error.h>

#include <fmt/core.h>

namespace cli {

pl::Device choose_device(const SceneOptions& options) {
    if (options.backend != "cuda") {
        return options.backend == "cpu" ? pl::Device::cpu(options.threads) : pl::Device::best(options.threads);
    }
    try {
        return pl::Device::cuda(options.threads);
    } catch (const pl::DeviceError& error) {
        throw pl::InputError("--backend cuda", fmt::format("{}; use --backend cpu", error.what()));
    }
}

std::string describe_device(const pl::Device& device) {
    return device.backend == pl::Backend::cuda ? fmt::format("GPU {}", device.gpu)
                                               : fmt::format("{} CPU thread{} ({})", device.threads,
                                                             device.threads == 1 ? "" : "s", device.instruction_set);
}

std::string explain_choice(const pl::Device& device) {
    const char* kind = device.backend == pl::Backend::cuda ? "GPU" : "CPU";
    return device.reason.empty() ? "" : fmt::format("Using the {}, since {}.\n", kind, device.reason);
}

int devices() {
    const pl::Machine machine = pl::survey_machine();
    fmt::print("cpu   {} cores, {:.1f} GB, {}\n", machine.cores, static_cast<double>(machine.memory) / 1e9,
               machine.instruction_sets.front());
    for (const pl::Gpu& gpu : machine.gpus) {
        fmt::print("cuda  GPU {}: {}, {:.1f} GB, compute capability {}.{}\n", gpu.index, gpu.name,
                   static_cast<double>(gpu.memory) / 1e9, gpu.capability / 10, gpu.capability % 10);
    }
    if (machine.gpus.empty()) {
        fmt::print("cuda  none: {}\n", machine.why_no_gpu);
    }
    return done;
}

} // namespace cli
