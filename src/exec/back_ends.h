// What each back end provides.
#pragma once

#include "pliant/exec/executor.h"

namespace pl {

std::unique_ptr<Executor> make_cpu_executor(const Device& device);
std::unique_ptr<Executor> make_cuda_executor(const Device& device);
std::vector<Gpu> find_gpus(std::string& why_none);

} // namespace pl
