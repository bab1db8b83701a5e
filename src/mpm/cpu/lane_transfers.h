// What the CPU's transfers have in common, whatever the width of a register.
#pragma once

#include "math/quads.h"
#include "mpm/cpu/kernels.h"
#include "mpm/transfer/transfer.h"

namespace pl {
inline namespace PLIANT_ISA {

/// What one pass transfers for a bin.
struct TransferSets {
    bool gathers, with_starts;
    bool with_forces; ///< In the scatter, if there is one.
};

/// Copies a bin's nodes to a tile, which has one more Quad than that.
PL_HD void load_tile(const mpm::Node* nodes, const mpm::Bin& bin, Quad* tile) {
    using namespace mpm;
    tile[tile_nodes] = Quad{};
    PL_UNROLL
    for (int octant = 0; octant < 8; ++octant) {
        const Node* block = nodes + std::size_t{bin.blocks[octant]} * block_nodes;
        PL_UNROLL
        for (int n = 0; n < block_nodes; n += block_side) {
            __builtin_memcpy(tile + tile_index(octant_offset(octant) + block_offset(n)), block + n,
                             block_side * sizeof(Node));
        }
    }
}

/// One lane of a register that is in memory.
PL_HD float lane_of(const Quads& lanes, unsigned lane) {
    return reinterpret_cast<const float*>(&lanes)[lane];
}

/// Hides where a pointer came from, so that the compiler addresses its neighbours by constant offsets.
template <class T>
PL_HD T* opaque(T* pointer) {
    asm("" : "+r"(pointer));
    return pointer;
}

struct LaneWeights {
    Quads along[3][3];

    PL_HD explicit LaneWeights(const mpm::Stencil<Lanes>& stencil) {
        PL_UNROLL
        for (int n = 0; n < 9; ++n) {
            along[n / 3][n % 3] = widen(mpm::spline_weight(n % 3, stencil.fraction[n / 3]));
        }
    }
};

struct WeightsOfLane {
    const LaneWeights* all;
    unsigned lane;

    PL_HD float weight(int axis, int node) const { return lane_of(all->along[axis][node], lane); }
};

PL_HD mpm::NodeMotion<Lanes> from_quads(Quads a, Quads b, Quads c, Quads d) {
    FourQuads channels = transpose_quads(a, b, c, d);
    return {{narrow(channels.rows[0]), narrow(channels.rows[1]), narrow(channels.rows[2])}, narrow(channels.rows[3])};
}

PL_HD Vector3<Lanes> to_lanes(const Quads (&slots)[slot_count]) {
    return from_quads(slots[0], slots[1 % slot_count], slots[2 % slot_count], slots[3 % slot_count]).velocity;
}

/// Each lane's channels as Quads: those at the stencil's first node, and their slopes.
struct ChannelQuads {
    FourQuads base, along_x, along_y, along_z;

    ChannelQuads() = default;
    PL_HD explicit ChannelQuads(const mpm::AffineChannels<Lanes>& channels)
        : base(to_quads(channels.xyz, channels.w)), along_x(to_quads(channels.slope.x, Lanes(0.0F))),
          along_y(to_quads(channels.slope.y, Lanes(0.0F))), along_z(to_quads(channels.slope.z, Lanes(0.0F))) {}
};

} // namespace PLIANT_ISA
} // namespace pl
