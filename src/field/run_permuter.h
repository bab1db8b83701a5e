// Reads the sources of a gather with AVX-512. Neighbouring items come from a few cache lines, and one permutation takes
// all that is wanted of each.
#pragma once

#include "field/runs.h"

#include <array>
#include <span>
#include <string_view>

#ifdef __x86_64__
#define PL_WITH_AVX512 __attribute__((target("avx512f")))
#else
#define PL_WITH_AVX512
#endif

namespace pl {

class RunPermuter {
public:
    /// Whether it is the faster way to read these numbers, with this instruction set.
    static bool takes(const Numbers& numbers, std::string_view instruction_set);

    RunPermuter(const Numbers& numbers, std::span<const Index> sources);

    /// As read_run, for the whole run of sources from `first`. Runs should be read in order.
    PL_WITH_AVX512 void read(Index first, std::byte* stage);

private:
    static constexpr Index runs_ahead = 8;

    PL_WITH_AVX512 void queue_sources_of(Index first);

    Numbers numbers_;
    std::span<const Index> sources_;
    /// The hardware prefetcher cannot follow the sources. So a run of them is queued when it first turns up a few runs
    /// ahead, and prefetched bit by bit while another is read.
    std::array<Index, 256> recent_; ///< The last that were queued, by their low bits.
    std::array<Index, 64> queue_{};
    Index queued_ = 0, taken_ = 0;
};

} // namespace pl
