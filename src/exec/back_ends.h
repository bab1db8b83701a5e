// What each back end provides.
#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/exec/executor.h"

namespace pl {

// The number of threads is not 0.
std::unique_ptr<Executor> make_cpu_executor(const Device& device);
std::unique_ptr<Executor> make_cuda_executor(const Device& device);

/// `for_each_task` on a GPU.
void run_as_batch(Executor& executor, Index count, FunctionRef<void(Index)> task);

std::vector<Gpu> find_gpus(std::string& why_none);

/// Texts that differ from one card to another, and from one release of the driver to another.
struct GpuIdentity {
    std::string card, driver;
};

GpuIdentity identify_gpu(int gpu);

} // namespace pl
