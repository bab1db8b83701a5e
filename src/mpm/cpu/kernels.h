// The CPU's two hot loops, which are compiled once for each instruction set.
#pragma once

#include "exec/cpu/instruction_sets.h"
#include "mpm/stepper.h"

namespace pl::mpm {

/// What one bin scatters. Each bin has its own, so no two threads add to the same number.
struct alignas(64) Tile {
    Node octants[8][block_nodes];
};

/// A ring buffer: later bins reuse the tiles of earlier ones. Each has one for its momentum and one for its forces.
struct TileRing {
    Tile* tiles;
    Index size;

    PL_HD Tile* operator[](Index bin) const { return tiles + 2 * std::size_t{bin % size}; }
};

/// One thread takes this many bins in a row, however many threads there are.
constexpr Index bins_together = 4;

/// A bin that scatters its forces leaves the far half of its sums to the next, if that goes on from it along z. It
/// then writes only the even octants of its tiles.
PL_HD bool hands_on(const GridView& grid, Index bin) {
    return (bin + 1) % bins_together != 0 && bin + 1 < grid.bin_count &&
           grid.bins[bin].blocks[1] == grid.bins[bin + 1].blocks[0];
}

/// ParticleContact::resolve, compiled once for the kernels of every instruction set to call.
ContactResult<float> contact_on_cpu(const StepContext& context, Index bin, Index particle, float ahead,
                                    const Vec3f& place, const Vec3f& travel);

struct CpuKernels {
    /// The particle pass over a range of bins, which starts at a multiple of bins_together.
    Extremes (*pass_bins)(const StepContext& context, TileRing tiles, Index begin, Index end);
    /// The grid pass over a list of blocks. Each sums its parts of the tiles, always in the same order.
    Extremes (*pass_blocks)(const StepContext& context, TileRing tiles, const Index* blocks, Index count);
};

/// The two halves of a sweep over the contact points. Each bin in the list of those with room for any has a tile.
struct CpuContactKernels {
    void (*relax_bin)(const StepContext& context, Sweep sweep, Index listed, Tile* tiles);
    /// Returns the greatest squared speed.
    float (*update_block)(const StepContext& context, Index listed, const Tile* tiles);
};

} // namespace pl::mpm

PL_DECLARE_FOR_EACH_INSTRUCTION_SET(pl::mpm::CpuContactKernels, mpm_contact_kernels)
PL_DECLARE_FOR_EACH_INSTRUCTION_SET(pl::mpm::CpuKernels, mpm_kernels)
