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

Device Device::cuda(int threads) {
    std::string why_not;
    const std::vector<Gpu> gpus = find_gpus(why_not);
    if (gpus.empty()) {
        throw DeviceError("no GPU can be used: " + why_not);
    }
    return {.backend = Backend::cuda, .threads = threads, .gpu = gpus.front().index};
}

Device Device::best(int threads) {
    return {.backend = Backend::cpu, .threads = threads, .automatic = true};
}

std::unique_ptr<Executor> make_executor(const Device& device) {
    if (device.threads < 0 || device.threads > Device::max_threads) {
        throw InputError("threads", fmt::format("must be from 1 to {}, or 0 for one on each core; found {}",
                                                Device::max_threads, device.threads));
    }
    Device filled = device;
    filled.threads = device.threads == 0 ? core_count() : device.threads;
    filled.automatic = false;
    return device.backend == Backend::cuda ? make_cuda_executor(filled) : make_cpu_executor(filled);
}

} // namespace pl
