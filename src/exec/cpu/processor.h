// Facts about the host.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace pl {

/// The cores that this process may use.
int core_count();

/// The least of the machine's memory, the container's limit and the process's limits.
std::size_t host_memory();

/// The instruction sets that kernels were built for and that this processor runs, widest first.
std::vector<std::string> supported_instruction_sets();

} // namespace pl
