// A GPU emulator for tests. It runs one block at a time, with a fiber for each thread.
//
// It catches: a missing barrier (run it in both orders), a collective that some lanes skip, host code that touches
// device memory, a host pointer passed to a kernel, a copy in the wrong direction or out of bounds, a read of memory
// that was never written (see initcheck.cpp) and, under AddressSanitizer, overruns. It cannot show races between
// blocks, or speed.
// With PLIANT_EMULATOR_ORDER=reverse, blocks, warps and lanes all run from last to first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace emulator {

struct Counts {
    std::size_t launches = 0;
    std::size_t waits = 0; ///< Times that the host waited for the device.
    std::size_t copies = 0, fills = 0;
    std::size_t downloaded = 0;             ///< In bytes.
    std::size_t allocations = 0, frees = 0; ///< Of device memory and of pinned memory.
    std::size_t calls = 0;                  ///< Of the functions that would start a real runtime.
};

/// What the mock runtime is to get wrong. PLIANT_EMULATOR_LAUNCHES in the environment sets `launches_left`.
struct Faults {
    bool no_device = false;
    bool no_kernel_image = false;              ///< The build has no code for the card.
    bool converts_wrongly = false;             ///< Negative floats lose a thousandth as they become 64-bit integers.
    bool loses_additions = false;              ///< Some 64-bit atomic additions are lost, as in a race.
    std::size_t launches_left = SIZE_MAX;      ///< After these, launches and copies fail, as after a fault in a kernel.
    std::size_t free_memory = SIZE_MAX;        ///< The most that is reported.
    std::size_t largest_allocation = SIZE_MAX; ///< In bytes.
    int driver_version = 13000;
    int capability = 90;
    char card = 0; ///< The first byte of its UUID.
};

Counts& counts();
Faults& faults();
bool& reverse_order();

// What the stand-in headers are built on. These throw std::logic_error for what a GPU would not do.
void count_launch();
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);
void block_barrier();

enum class Collective { sync, shuffle, ballot };
/// Waits for the whole warp, and returns the `value` of each of its lanes.
const unsigned* warp_exchange(Collective collective, unsigned mask, unsigned value);

/// Fills fresh device memory with NaN of a kind that no arithmetic gives.
void mark_unwritten(void* start, std::size_t bytes);
/// Throws if a kernel has read such memory since the last call.
void refuse_unwritten_reads();

bool is_device_memory(const void* pointer);
void require_device_memory(const void* start, std::size_t bytes);
void refuse_host_pointers(const void* argument, std::size_t bytes);

} // namespace emulator
