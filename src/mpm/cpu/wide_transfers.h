// A thread's transfers for one bin after another, in registers of 512 bits.
//
// A row of a tile along z is kept as three windows of four nodes, which start two nodes apart. Each of a stencil's nine
// rows lies within one window, so it is one aligned register, in which the spare node has no weight.
#pragma once

#include "mpm/cpu/lane_transfers.h"

namespace pl {
inline namespace PLIANT_ISA {

/// Two sets of four channels: a tile's nodes and their starts, or the sums of the momentum and those of the forces.
struct Windows {
    static constexpr int row = 3, sheet = mpm::tile_side * row;
    /// With a gap, since the processor would take addresses that are a multiple of 4 KiB apart for the same memory.
    static constexpr int set = mpm::tile_side * sheet + 8;

    Quads all[2 * set];

    PL_HD Quads* at_byte(std::int32_t byte) {
        return opaque(reinterpret_cast<Quads*>(reinterpret_cast<char*>(all) + byte));
    }

    /// Calls visit(a row's windows, the octant of its first half, its first node in that block).
    template <class Visit>
    PL_HD void for_each_row(int which, const Visit& visit) {
#pragma GCC unroll 1
        for (int octant = 0; octant < 8; octant += 2) {
            const mpm::Cell corner = mpm::octant_offset(octant);
            Quads* first = all + which * set + corner.x * sheet + corner.y * row;
            PL_UNROLL
            for (int n = 0; n < mpm::block_nodes; n += mpm::block_side) {
                visit(first + mpm::block_offset(n).x * sheet + mpm::block_offset(n).y * row, octant, n);
            }
        }
    }

    /// The last two nodes of one window, and the first two of another.
    PL_HD static Quads between(Quads low, Quads high) { return _mm512_shuffle_f32x4(low, high, 0b01'00'11'10); }
};

/// Where the stencils of a pack are among the windows.
struct WindowStencils {
    LaneWeights weights;
    Lanes skipped;    ///< The nodes of a window that come before the stencil: 0 or 1.
    Lanes first_byte; ///< Of the window that has its first row.
    Quads depths[4];  ///< The weights of a window's nodes.

    PL_HD explicit WindowStencils(const mpm::Stencil<Lanes>& stencil) : weights(stencil) {
        Lanes window = floor(Lanes(0.5F) * stencil.first.z);
        skipped = stencil.first.z - Lanes(2.0F) * window;
        first_byte = dot(Vector3<Lanes>{stencil.first.x, stencil.first.y, window},
                         cast<Lanes>(float{sizeof(Quads)} * mpm::Vec3f{Windows::sheet, Windows::row, 1}));
        const auto weight = [&](int k) { return k >= 0 && k < 3 ? narrow(weights.along[2][k]) : Lanes(0.0F); };
        PL_UNROLL
        for (int k = 0; k < 4; ++k) {
            depths[k] = widen(select(skipped > Lanes(0.0F), weight(k - 1), weight(k)));
        }
    }
};

/// As mpm::Line, with fewer multiplications.
struct WindowLine {
    Quads sum, moment;

    PL_HD WindowLine(const WeightsOfLane& own, int axis, Quads a, Quads b, Quads c) {
        const Quads far = kept_apart(own.weight(axis, 2) * c), upper = own.weight(axis, 1) * b + far;
        sum = own.weight(axis, 0) * a + upper;
        moment = upper + far;
    }

    /// Along z, from a window for each particle of a slot. The results are those particles' Quads, side by side.
    PL_HD WindowLine(const Quads (&depths)[4], const Quads (&windows)[4]) {
        const Quads even[]{alternate_quads<0>(windows[0], windows[1]), alternate_quads<0>(windows[2], windows[3])};
        const Quads odd[]{alternate_quads<1>(windows[0], windows[1]), alternate_quads<1>(windows[2], windows[3])};
        const Quads last = kept_apart(depths[3] * alternate_quads<1>(odd[0], odd[1]));
        const Quads last_two = depths[2] * alternate_quads<1>(even[0], even[1]) + last;
        const Quads last_three = depths[1] * alternate_quads<0>(odd[0], odd[1]) + last_two;
        sum = depths[0] * alternate_quads<0>(even[0], even[1]) + last_three;
        moment = last + last_two + last_three;
    }
};

/// A scatter waits on its stores and a gather on its arithmetic, so each pack is held back, and scattered lane by lane
/// during the gather of the next. Of the two, one calls meanwhile(lane) for each lane.
class BinTransfers {
public:
    PL_HD BinTransfers() { __builtin_memset(&sums_, 0, sizeof(sums_)); }

    PL_HD void load(const mpm::GridView& grid, const mpm::Bin& bin, bool with_starts) {
        for (int set = 0; set < (with_starts ? 2 : 1); ++set) {
            const mpm::Node* nodes = set == 0 ? grid.nodes : grid.starts;
            in_.for_each_row(set, [&](Quads* windows, int octant, int n) {
                const auto half = [&](Index block) {
                    return *reinterpret_cast<const Quads*>(nodes + std::size_t{block} * mpm::block_nodes + n);
                };
                const Quads low = half(bin.blocks[octant]), high = half(bin.blocks[octant + 1]);
                windows[0] = low;
                windows[1] = Windows::between(low, high);
                windows[2] = high;
            });
        }
    }

    template <class Meanwhile>
    PL_HD mpm::Moments<Vector3<Lanes>> gather(const mpm::Stencil<Lanes>& stencil, TransferSets sets,
                                              const Meanwhile& meanwhile) {
        return gather_sets<false>(stencil, nullptr, sets, meanwhile);
    }

    template <class Meanwhile>
    PL_HD mpm::Moments<Vector3<Lanes>> gather(const mpm::Stencil<Lanes>& stencil, mpm::NodeMotion<Lanes>& start,
                                              TransferSets sets, const Meanwhile& meanwhile) {
        return gather_sets<true>(stencil, &start, sets, meanwhile);
    }

    /// Takes the lanes from `begin` up to `end`.
    template <class Meanwhile>
    PL_HD void scatter(const mpm::Deposit<Lanes>& deposit, unsigned begin, unsigned end, TransferSets sets,
                       const Meanwhile& meanwhile) {
        WindowStencils own(deposit.stencil);
        store_truncated(first_bytes_, own.first_byte);
        const auto from_window = [&](const mpm::AffineChannels<Lanes>& channels) {
            return ChannelQuads({channels.xyz - own.skipped * channels.slope.z, channels.slope, channels.w});
        };
        channels_[0] = from_window(deposit.momentum);
        if (sets.with_forces) {
            channels_[1] = from_window(deposit.forces);
        }
        depths_ = transpose_quads(own.depths[0], own.depths[1], own.depths[2], own.depths[3]);
        PL_UNROLL
        for (int n = 0; n < 9; ++n) {
            row_weights_[n] = own.weights.along[0][n / 3] * own.weights.along[1][n % 3];
        }
        held_ = (1U << end) - (1U << begin);
        if (!sets.gathers) [[unlikely]] {
            add_all(sets.with_forces, meanwhile);
        }
    }

    /// Writes the bin's tile, or two with the forces, and makes the sums ready for the next bin. See hands_on.
    PL_HD void move_to(mpm::Tile* tiles, bool with_forces, bool hands_on) {
        add_all(with_forces, [](unsigned) {});
        for (int set = 0; set < (with_forces ? 2 : 1); ++set) {
            sums_.for_each_row(set, [&](Quads* windows, int octant, int n) {
                const Quads low = windows[0] + Windows::between(Quads{}, windows[1]);
                const Quads high = windows[2] + Windows::between(windows[1], Quads{});
                reinterpret_cast<Quads&>(tiles[set].octants[octant][n]) = low;
                windows[1] = windows[2] = Quads{};
                if (hands_on) {
                    windows[0] = high;
                } else {
                    windows[0] = Quads{};
                    reinterpret_cast<Quads&>(tiles[set].octants[octant + 1][n]) = high;
                }
            });
        }
    }

private:
    /// The sums along y and x are done for each particle, and the sum along z for all the particles of a slot at once.
    template <bool WithStart, class Meanwhile>
    PL_HD mpm::Moments<Vector3<Lanes>> gather_sets(const mpm::Stencil<Lanes>& stencil, mpm::NodeMotion<Lanes>* start,
                                                   TransferSets sets, const Meanwhile& meanwhile) {
        WindowStencils stencils(stencil);
        alignas(Quads) std::int32_t first_bytes[lane_count];
        store_truncated(first_bytes, stencils.first_byte);
        Quads sum[slot_count], x[slot_count], y[slot_count], z[slot_count], before[slot_count];
#pragma GCC unroll 1
        for (unsigned slot = 0; slot < slot_count; ++slot) {
            Quads sums[quad_count], along_x[quad_count], along_y[quad_count], starts[quad_count], depths[4];
            PL_UNROLL
            for (unsigned quad = 0; quad < quad_count; ++quad) {
                const WeightsOfLane own{&stencils.weights, slot + 4 * quad};
                const auto sheet = [&, corner = in_.at_byte(first_bytes[own.lane])](int set, int i) {
                    const Quads* row = corner + set * Windows::set + i * Windows::sheet;
                    return WindowLine(own, 1, row[0], row[Windows::row], row[2 * Windows::row]);
                };
                WindowLine a = sheet(0, 0), b = sheet(0, 1), c = sheet(0, 2), line(own, 0, a.sum, b.sum, c.sum);
                sums[quad] = line.sum;
                along_x[quad] = line.moment;
                along_y[quad] = WindowLine(own, 0, a.moment, b.moment, c.moment).sum;
                if constexpr (WithStart) {
                    starts[quad] = WindowLine(own, 0, sheet(1, 0).sum, sheet(1, 1).sum, sheet(1, 2).sum).sum;
                }
                meanwhile(own.lane);
                add(slot, quad, sets.with_forces);
            }
            PL_UNROLL
            for (int k = 0; k < 4; ++k) {
                depths[k] = _mm512_permutevar_ps(stencils.depths[k], _mm512_set1_epi32(static_cast<int>(slot)));
            }
            WindowLine line(depths, sums);
            sum[slot] = line.sum;
            z[slot] = line.moment;
            x[slot] = WindowLine(depths, along_x).sum;
            y[slot] = WindowLine(depths, along_y).sum;
            if constexpr (WithStart) {
                before[slot] = WindowLine(depths, starts).sum;
            }
        }
        if constexpr (WithStart) {
            *start = from_quads(before[0], before[1], before[2], before[3]);
        }
        Vector3<Lanes> velocity = to_lanes(sum);
        return {velocity, to_lanes(x), to_lanes(y), to_lanes(z) - stencils.skipped * velocity};
    }

    /// With the weight along z folded in first, each row costs one addition and one multiply-add.
    PL_HD void add(unsigned slot, unsigned quad, bool with_forces) {
        const unsigned lane = slot + 4 * quad;
        if ((held_ >> slot & 1U << 4 * quad) == 0) [[unlikely]] {
            return;
        }
        const auto repeat = [&](const FourQuads& quads) {
            return Quads(_mm512_broadcast_f32x4(reinterpret_cast<const Quad*>(&quads.rows[slot])[quad]));
        };
        constexpr Quads steps{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
        const Quads depth =
            _mm512_permutevar_ps(repeat(depths_), _mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3));
        Quads weights[9];
        PL_UNROLL
        for (int n = 0; n < 9; ++n) {
            weights[n] = kept_apart(Quads(_mm512_set1_ps(lane_of(row_weights_[n], lane))));
        }
        const auto add_set = [&](const ChannelQuads& own, Quads* to) {
            const Quads next_sheet = kept_apart(depth * repeat(own.along_x));
            const Quads next_row = kept_apart(depth * repeat(own.along_y));
            Quads sheet = kept_apart(depth * (repeat(own.base) + steps * repeat(own.along_z)));
            PL_UNROLL
            for (int i = 0; i < 3; ++i, sheet += next_sheet) {
                Quads row = sheet;
                PL_UNROLL
                for (int j = 0; j < 3; ++j, row += next_row) {
                    to[i * Windows::sheet + j * Windows::row] += weights[3 * i + j] * row;
                }
            }
        };
        Quads* corner = sums_.at_byte(first_bytes_[lane]);
        add_set(channels_[0], corner);
        if (with_forces) {
            add_set(channels_[1], corner + Windows::set);
        }
    }

    template <class Meanwhile>
    PL_HD void add_all(bool with_forces, const Meanwhile& meanwhile) {
#pragma GCC unroll 1
        for (unsigned turn = 0; turn < lane_count; ++turn) {
            meanwhile(turn);
            add(turn / 4, turn % 4, with_forces);
        }
        held_ = 0;
    }

    Windows in_, sums_;
    ChannelQuads channels_[2];
    FourQuads depths_;
    Quads row_weights_[9];
    alignas(Quads) std::int32_t first_bytes_[lane_count];
    unsigned held_ = 0; ///< A bit for each lane.
};

} // namespace PLIANT_ISA
} // namespace pl
