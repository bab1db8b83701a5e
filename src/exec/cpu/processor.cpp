#include "exec/cpu/processor.h"

#include "built_instruction_sets.h"
#include "pliant/error.h"

#include <sys/resource.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace pl {
namespace {

/// The tightest limit on this process's control group and those above it, as Docker, systemd and Slurm set them.
std::size_t control_group_limit() {
    std::size_t least = SIZE_MAX;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.starts_with("0::");
        if (!unified && line.find(":memory:") == std::string::npos) {
            continue;
        }
        const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
        auto group = std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path();
        for (bool top = false; !top; group = group.parent_path()) {
            top = group.empty();
            std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
            if (std::size_t limit = 0; file >> limit) {
                least = std::min(least, limit);
            }
        }
    }
    return least;
}

} // namespace

int core_count() {
    return tbb::info::default_concurrency();
}

std::size_t host_memory() {
    const auto physical =
        static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    static const std::size_t of_group = control_group_limit(); // Every run of a study asks.
    std::size_t least = std::min(physical, of_group);
    for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
            least = std::min<std::size_t>(least, limit.rlim_cur);
        }
    }
    return least;
}

std::vector<std::string> supported_instruction_sets() {
    std::vector<std::string> sets;
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
        sets.emplace_back("avx512");
    }
    if (avx2) {
        sets.emplace_back("avx2");
    }
    sets.emplace_back("sse2");
#endif
    sets.emplace_back("scalar");

#define PL_NAME_OF(set, ...) #set,
    constexpr std::string_view built[] = {PL_FOR_EACH_INSTRUCTION_SET(PL_NAME_OF, )};
#undef PL_NAME_OF
    std::erase_if(sets, [&](const std::string& set) { return std::ranges::count(built, set) == 0; });
    if (sets.empty()) {
        throw DeviceError("this pliant was built for a processor with " + std::string(built[0]) +
                          ", which this one lacks; build it again here, or with -DPLIANT_NATIVE=OFF");
    }
    return sets;
}

} // namespace pl
