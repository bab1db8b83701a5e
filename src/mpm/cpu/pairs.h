// The CPU's transfers for a body that scatters its forces too. A node then has two Quads, which lie side by side.
#pragma once

#include "mpm/cpu/rows.h"

namespace pl {
inline namespace PLIANT_ISA {

/// The nodes of a tile. Its sheets are one node further apart than they need be: at 4 KiB from each other, the
/// processor would take a stencil's first and last sheet for the same memory.
struct PairTile {
    static constexpr int sheet = mpm::tile_side * mpm::tile_side + 1;

    QuadPair nodes[mpm::tile_side * sheet];

    PL_HD static int index(const mpm::Cell& node) { return node.x * sheet + node.y * mpm::tile_side + node.z; }

    PL_HD static void store_firsts(std::int32_t* to, const mpm::Stencil<Lanes>& stencil) {
        store_truncated(to, stencil.tile_index() + stencil.first.x);
    }

    /// Calls visit(row, octant, first node of that block) for each row along z, of every octant or every second.
    template <class Visit>
    PL_HD void for_each_row(int stride, const Visit& visit) {
        for (int octant = 0; octant < 8; octant += stride) {
            QuadPair* corner = nodes + index(mpm::octant_offset(octant));
            PL_UNROLL
            for (int n = 0; n < mpm::block_nodes; n += mpm::block_side) {
                visit(corner + index(mpm::block_offset(n)), octant, n);
            }
        }
    }

    PL_HD void load(const mpm::GridView grid, const mpm::Bin bin) {
        for_each_row(1, [&](QuadPair* row, int octant, int n) {
            const std::size_t at = std::size_t{bin.blocks[octant]} * mpm::block_nodes + n;
            for (int z = 0; z < mpm::block_side; ++z) {
                row[z] = QuadPair::of(reinterpret_cast<const Quad*>(grid.nodes + at)[z],
                                      reinterpret_cast<const Quad*>(grid.starts + at)[z]);
            }
        });
    }
};

/// As in gather_moments, but each sum is taken as soon as its terms are there, which needs few registers.
PL_HD mpm::Moments<QuadPair> gather_pair(const QuadPair* first, const WeightsOfLane& own) {
    mpm::Moments<QuadPair> all{};
    PL_UNROLL
    for (int i = 2; i >= 0; --i) {
        QuadPair sums[3], along_y[3];
        PL_UNROLL
        for (int k = 0; k < 3; ++k) {
            QuadPair far = kept_apart(own.weight(1, 2) * first[PairTile::index({i, 2, k})]);
            QuadPair upper = own.weight(1, 1) * first[PairTile::index({i, 1, k})] + far;
            sums[k] = own.weight(1, 0) * first[PairTile::index({i, 0, k})] + upper;
            along_y[k] = upper + far;
        }
        mpm::Line<QuadPair> z(own, 2, sums[0], sums[1], sums[2]), y(own, 2, along_y[0], along_y[1], along_y[2]);
        const auto weight = own.weight(0, i);
        all = i == 2 ? mpm::Moments<QuadPair>{weight * z.sum, {}, weight * y.sum, weight * z.moment}
                     : mpm::Moments<QuadPair>{weight * z.sum + all.sum, i == 1 ? all.sum : all.x + all.sum,
                                              weight * y.sum + all.y, weight * z.moment + all.z};
    }
    return all;
}

/// The Quads of a slot's particles, of which a narrow register has only the first.
PL_HD Quads side_by_side(const Quad& first, const Quad& second) {
    return QuadPair::of(first, second).parts[0];
}

/// It calls meanwhile(lane) for each lane.
template <class Meanwhile>
PL_HD mpm::Moments<Vector3<Lanes>> gather_pairs(const PairTile& tile, const mpm::Stencil<Lanes>& stencil,
                                                mpm::NodeMotion<Lanes>& start, const Meanwhile& meanwhile) {
    alignas(Quads) std::int32_t first[lane_count];
    PairTile::store_firsts(first, stencil);
    LaneWeights weights(stencil);
    mpm::Moments<QuadPair> found[lane_count];
#pragma GCC unroll 1
    for (unsigned lane = 0; lane < lane_count; ++lane) {
        found[lane] = gather_pair(opaque(tile.nodes + first[lane]), {&weights, lane});
        meanwhile(lane);
    }
    Quads sum[slot_count], x[slot_count], y[slot_count], z[slot_count], before[slot_count];
    PL_UNROLL
    for (int slot = 0; slot < slot_count; ++slot) {
        const mpm::Moments<QuadPair>&low = found[slot], &high = found[(slot + 4) % lane_count];
        sum[slot] = side_by_side(low.sum[0], high.sum[0]);
        before[slot] = side_by_side(low.sum[1], high.sum[1]);
        x[slot] = side_by_side(low.x[0], high.x[0]);
        y[slot] = side_by_side(low.y[0], high.y[0]);
        z[slot] = side_by_side(low.z[0], high.z[0]);
    }
    start = from_quads(before[0], before[1 % slot_count], before[2 % slot_count], before[3 % slot_count]);
    return {to_lanes(sum), to_lanes(x), to_lanes(y), to_lanes(z)};
}

/// What a bin's particles scatter, with their forces. A scatter waits on its stores and a gather on its arithmetic, so
/// each pack is held back, and scattered lane by lane during the gather of the next.
class PairSums {
public:
    PL_HD PairSums() { __builtin_memset(static_cast<void*>(&tile_), 0, sizeof(tile_)); }

    /// Takes the lanes from `begin` up to `end`. Those of the pack before must have been added.
    PL_HD void hold(const mpm::Deposit<Lanes>& deposit, unsigned begin, unsigned end) {
        PairTile::store_firsts(first_, deposit.stencil);
        LaneWeights weights(deposit.stencil);
        momentum_ = ChannelQuads(deposit.momentum);
        forces_ = ChannelQuads(deposit.forces);
        PL_UNROLL
        for (int n = 0; n < 9; ++n) {
            row_weights_[n] = weights.along[0][n / 3] * weights.along[1][n % 3];
            depth_weights_[n % 3] = weights.along[2][n % 3];
        }
        held_ = (1U << end) - (1U << begin);
    }

    PL_HD void add(unsigned lane) {
        if ((held_ >> lane & 1) == 0) {
            return;
        }
        QuadPair layer = QuadPair::of(momentum_.base[lane], forces_.base[lane]);
        QuadPair along_x = QuadPair::of(momentum_.along_x[lane], forces_.along_x[lane]);
        QuadPair along_y = QuadPair::of(momentum_.along_y[lane], forces_.along_y[lane]);
        QuadPair along_z = QuadPair::of(momentum_.along_z[lane], forces_.along_z[lane]);
        QuadPair depths[3], next_sheets[3], next_rows[3];
        PL_UNROLL
        for (int k = 0; k < 3; ++k, layer = layer + along_z) {
            const float weight = lane_of(depth_weights_[k], lane);
            depths[k] = weight * layer;
            next_sheets[k] = kept_apart(weight * along_x);
            next_rows[k] = kept_apart(weight * along_y);
        }
        QuadPair* to = opaque(tile_.nodes + first_[lane]);
        PL_UNROLL
        for (int i = 0; i < 3; ++i) {
            QuadPair row[3] = {depths[0], depths[1], depths[2]};
            PL_UNROLL
            for (int j = 0; j < 3; ++j) {
                const float weight = lane_of(row_weights_[3 * i + j], lane);
                PL_UNROLL
                for (int k = 0; k < 3; ++k) {
                    QuadPair& sum = to[PairTile::index({i, j, k})];
                    sum = sum + weight * row[k];
                    row[k] = row[k] + next_rows[k];
                }
            }
            PL_UNROLL
            for (int k = 0; k < 3; ++k) {
                depths[k] = depths[k] + next_sheets[k];
            }
        }
    }

    template <class Meanwhile>
    PL_HD void add_all(const Meanwhile& meanwhile) {
#pragma GCC unroll 1
        for (unsigned lane = 0; lane < lane_count; ++lane) {
            meanwhile(lane);
            add(lane);
        }
        held_ = 0;
    }

    /// Writes two tiles, and makes these sums ready for the next bin. See hands_on.
    PL_HD void move_to(mpm::Tile* tiles, bool hands_on) {
        add_all([](unsigned) {});
        tile_.for_each_row(hands_on ? 2 : 1, [&](QuadPair* row, int octant, int n) {
            for (int z = 0; z < mpm::block_side; ++z) {
                reinterpret_cast<Quad&>(tiles[0].octants[octant][n + z]) = row[z][0];
                reinterpret_cast<Quad&>(tiles[1].octants[octant][n + z]) = row[z][1];
                row[z] = hands_on ? std::exchange(row[z + mpm::block_side], {}) : QuadPair{};
            }
        });
    }

private:
    PairTile tile_;
    ChannelQuads momentum_, forces_;
    Quads row_weights_[9], depth_weights_[3];
    alignas(Quads) std::int32_t first_[lane_count];
    unsigned held_ = 0; ///< A bit for each lane.
};

} // namespace PLIANT_ISA
} // namespace pl
