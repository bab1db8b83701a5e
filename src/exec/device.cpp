#include "pliant/device.h"

#include "exec/back_ends.h"
#include "exec/cpu/processor.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {

Machine survey_machine() {
    Machine machine;
    machine.cores = core_count();
    machine.memory = host_memory();
    machine.instruction_sets = supported_instruction_sets();
    machine.gpus = find_gpus(machine.why_no_gpu);
    return machine;
}

Device Device::cpu(int threads) {
    return {.backend = Backend::cpu, .threads = threads};
}

Device Device::cuda() {
    std::string why_not;
    const std::vector<Gpu> gpus = find_gpus(why_not);
    if (gpus.empty()) {
        throw DeviceError("no GPU can be used: " + why_not);
    }
    return {.backend = Backend::cuda, .gpu = gpus.front().index};
}

Device Device::best(int threads) {
    std::string why_not;
    const std::vector<Gpu> gpus = find_gpus(why_not);
    return gpus.empty() ? cpu(threads) : Device{.backend = Backend::cuda, .gpu = gpus.front().index};
}

std::unique_ptr<Executor> make_executor(const Device& device) {
    if (device.threads < 0 || device.threads > Device::max_threads) {
        throw InputError("threads", fmt::format("must be from 1 to {}, or 0 for one on each core; found {}",
                                                Device::max_threads, device.threads));
    }
    return device.backend == Backend::cuda ? make_cuda_executor(device) : make_cpu_executor(device);
}

} // namespace pl
