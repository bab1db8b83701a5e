// The CPU's transfers between a pack of particles and their tile, in registers of up to 256 bits. Each particle takes
// its 27 nodes as nine rows of three along z, with all four channels, which is far cheaper than a SIMD gather or
// scatter.
#pragma once

#include "math/quad_rows.h"
#include "mpm/cpu/lane_transfers.h"

namespace pl {
inline namespace PLIANT_ISA {

/// Makes the compiler keep `value` in memory, from where a lane is broadcast at no cost.
template <class T>
PL_HD void spill(T& value) {
    asm("" : "+m"(value));
}

/// The weights of the particles in one slot, side by side as their Quads are.
struct WeightsOfSlot {
    const LaneWeights* all;
    int slot;

    PL_HD Quads weight(int axis, int node) const { return spread(all->along[axis][node], slot); }
};

/// The sums along y and x are done for each particle, and the sum along z for all the particles of a slot at once.
PL_HD mpm::Moments<Quads> gather_slot(const Quad* tile, const std::int32_t* first, const LaneWeights& weights,
                                      int slot) {
    using namespace mpm;
    QuadRow sums[quad_count], along_x[quad_count], along_y[quad_count];
    PL_UNROLL
    for (int quad = 0; quad < quad_count; ++quad) {
        const WeightsOfLane own{&weights, static_cast<unsigned>(slot + 4 * quad)};
        const auto sheet = [&, corner = tile + first[own.lane]](int i) {
            const Quad* row = corner + tile_index({i, 0, 0});
            return Line<QuadRow>(own, 1, QuadRow::load(row), QuadRow::load(row + tile_side),
                                 QuadRow::load(row + 2 * tile_side));
        };
        Line<QuadRow> a = sheet(0), b = sheet(1), c = sheet(2);
        Line<QuadRow> x(own, 0, a.sum, b.sum, c.sum), y(own, 0, a.moment, b.moment, c.moment);
        sums[quad] = x.sum;
        along_x[quad] = x.moment;
        along_y[quad] = y.sum;
    }
    const auto along_z = [&](const QuadRow(&rows)[quad_count]) {
        Quads nodes[3];
        unzip_rows(rows, nodes);
        return Line<Quads>(WeightsOfSlot{&weights, slot}, 2, nodes[0], nodes[1], nodes[2]);
    };
    Line<Quads> z = along_z(sums);
    return {z.sum, along_z(along_x).sum, along_z(along_y).sum, z.moment};
}

/// The tile has one more Quad than it has nodes.
PL_HD mpm::Moments<Vector3<Lanes>> gather_rows(const Quad* tile, const mpm::Stencil<Lanes>& stencil) {
    alignas(Quads) std::int32_t first[lane_count];
    store_truncated(first, stencil.tile_index());
    LaneWeights weights(stencil);
    spill(first);
    spill(weights);
    Quads sum[slot_count], x[slot_count], y[slot_count], z[slot_count];
    PL_UNROLL
    for (int slot = 0; slot < slot_count; ++slot) {
        mpm::Moments<Quads> found = gather_slot(tile, first, weights, slot);
        sum[slot] = found.sum;
        x[slot] = found.x;
        y[slot] = found.y;
        z[slot] = found.z;
    }
    return {to_lanes(sum), to_lanes(x), to_lanes(y), to_lanes(z)};
}

/// What a bin's particles scatter, without their forces. Rows that overlap in the tile are kept apart here: a load that
/// straddled two recent stores would wait for both to reach the cache.
class RowSums {
public:
    PL_HD RowSums() { __builtin_memset(static_cast<void*>(rows_), 0, sizeof(rows_)); }

    /// Adds the lanes from `begin` up to `end`, and calls meanwhile(lane) for each. The others are copies of one of
    /// those.
    template <class Meanwhile>
    PL_HD void add(const mpm::Deposit<Lanes>& deposit, unsigned begin, unsigned end, const Meanwhile& meanwhile) {
        const Vector3<Lanes>& corner = deposit.stencil.first;
        low_ = min(low_, corner);
        high_ = max(high_, corner);
        alignas(Quads) std::int32_t first[lane_count];
        store_truncated(first, (corner.x * Lanes(float{side}) + corner.y) * Lanes(float{starts}) + corner.z);

        LaneWeights weights(deposit.stencil);
        auto [base, along_x, along_y, along_z] = ChannelQuads(deposit.momentum);
        FourQuads depth_weights =
            transpose_quads(weights.along[2][0], weights.along[2][1], weights.along[2][2], Quads{});
        Quads row_weights[9];
        PL_UNROLL
        for (int n = 0; n < 9; ++n) {
            row_weights[n] = weights.along[0][n / 3] * weights.along[1][n % 3];
        }
        constexpr Quad steps{0, 1, 2, 0};
        const QuadRow depths = QuadRow::fan_out(&steps);
        for (unsigned lane = begin; lane < end; ++lane) {
            meanwhile(lane);
            // With the weight along z folded in first, each row costs one addition and one multiply-add.
            QuadRow weight = QuadRow::fan_out(&depth_weights[lane]);
            QuadRow next_sheet = weight * QuadRow::repeat(&along_x[lane]);
            QuadRow next_row = weight * QuadRow::repeat(&along_y[lane]);
            QuadRow sheet = weight * (QuadRow::repeat(&base[lane]) + depths * QuadRow::repeat(&along_z[lane]));
            QuadRow* to = rows_ + first[lane];
            for (int i = 0; i < 3; ++i, sheet = sheet + next_sheet) {
                QuadRow row = sheet;
                for (int j = 0; j < 3; ++j, row = row + next_row) {
                    QuadRow& sum = to[(i * side + j) * starts];
                    sum = sum + lane_of(row_weights[3 * i + j], lane) * row;
                }
            }
        }
    }

    /// Writes every node of the tile, and clears these sums.
    PL_HD void move_to(mpm::Tile& tile) {
        const auto x_begin = static_cast<int>(-largest_lane(-low_.x)),
                   x_end = static_cast<int>(largest_lane(high_.x)) + 3;
        const auto y_begin = static_cast<int>(-largest_lane(-low_.y)),
                   y_end = static_cast<int>(largest_lane(high_.y)) + 3;
        for (int x = 0; x < side; ++x) {
            for (int y = 0; y < side; ++y) {
                Quad nodes[side] = {};
                if (x >= x_begin && x < x_end && y >= y_begin && y < y_end) {
                    QuadRow* rows = rows_ + (x * side + y) * starts;
                    PL_UNROLL
                    for (int z = 0; z < starts; ++z) {
                        nodes[z] += rows[z][0];
                        nodes[z + 1] += rows[z][1];
                        nodes[z + 2] = rows[z][2];
                        rows[z] = {};
                    }
                }
                PL_UNROLL
                for (int z = 0; z < side; ++z) {
                    reinterpret_cast<Quad&>(tile.octants[mpm::octant_of({x, y, z})][mpm::block_index({x, y, z})]) =
                        nodes[z];
                }
            }
        }
        low_ = splat(Lanes(float{side}));
        high_ = splat(Lanes(0.0F));
    }

private:
    static constexpr int side = mpm::tile_side, starts = side - 2;

    QuadRow rows_[side * side * starts];
    Vector3<Lanes> low_ = splat(Lanes(float{side})), high_ = splat(Lanes(0.0F)); ///< Of the stencils' first nodes.
};

} // namespace PLIANT_ISA
} // namespace pl
