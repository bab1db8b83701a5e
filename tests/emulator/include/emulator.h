// A GPU emulator for tests. It runs one block at a time, with a fiber for each thread.
//
// It catches: a missing barrier (run it in both orders), a collective that some lanes skip, host code that touches
// device memory, a host pointer passed to a kernel, a copy in the wrong direction or out of bounds, the use of fresh
// memory (it is filled with NaN) and, under AddressSanitizer, overruns. It cannot show races between blocks, or speed.
// With PLIANT_EMULATOR_ORDER=reverse, blocks, warps and lanes all run from last to first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace emulator {

struct Counts {
    std::size_t launches = 0;
    std::size_t waits = 0; ///< Times that the host waited for the device.
};

Counts& counts();
bool& reverse_order();

// What the stand-in headers are built on. These throw std::logic_error for what a GPU would not do.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);
void block_barrier();

enum class Collective { sync, shuffle, ballot };
/// Waits for the whole warp, and returns the `value` of each of its lanes.
const unsigned* warp_exchange(Collective collective, unsigned mask, unsigned value);

void require_device_memory(const void* start, std::size_t bytes);
void refuse_host_pointers(const void* argument, std::size_t bytes);

} // namespace emulator
