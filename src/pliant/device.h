// Where a simulation runs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace pl {

enum class Backend { cpu, cuda };

/// Where to run, or with `automatic`, a request that pliant choose. Simulation::device() tells what is in use.
struct Device {
    Backend backend = Backend::cpu;
    int threads = 0;               ///< CPU threads, also for the host's work beside a GPU; 0 means one for each core.
    int gpu = 0;                   ///< CUDA's number for the GPU.
    std::string instruction_set{}; ///< One of Machine::instruction_sets; empty means the widest.
    bool automatic = false;        ///< A simulation may use a GPU in place of the CPU: see `best`.
    /// In a device that pliant chose, why it did, as words that follow "since". Empty in one that was asked for.
    std::string reason{};

    static constexpr int max_threads = 1024;

    static Device cpu(int threads = 0);
    /// The first GPU that can run pliant. Throws DeviceError, with the reason, if there is none. Work on it never falls
    /// back to the CPU.
    static Device cuda(int threads = 0);
    /// The CPU, except that a large scene or study goes to the first GPU that suits it, if that passes a self-check
    /// and has room for it. `make_executor` uses the CPU. See docs/performance.md.
    static Device best(int threads = 0);
};

struct Gpu {
    int index = 0;
    std::string name;
    int capability = 0; ///< 90 for compute capability 9.0
    std::size_t memory = 0;
};

/// What this build can use on this machine.
struct Machine {
    int cores = 0;
    std::size_t memory = 0;                    ///< The least of the machine's memory and this process's limits.
    std::vector<std::string> instruction_sets; ///< Widest first.
    std::vector<Gpu> gpus;
    std::string why_no_gpu; ///< Set when `gpus` is empty.
};

Machine survey_machine();

} // namespace pl
