// A thread's transfers for one bin after another, in registers of up to 256 bits: by rows, or by pairs with the forces.
#pragma once

#include "mpm/cpu/pairs.h"

namespace pl {
inline namespace PLIANT_ISA {

/// Of the gather and the scatter, one calls meanwhile(lane) for each lane.
class BinTransfers {
public:
    PL_HD void load(const mpm::GridView& grid, const mpm::Bin& bin, bool with_starts) {
        with_starts ? in_.pairs.load(grid, bin) : load_tile(grid.nodes, bin, in_.rows);
    }

    template <class Meanwhile>
    PL_HD mpm::Moments<Vector3<Lanes>> gather(const mpm::Stencil<Lanes>& stencil, TransferSets /*sets*/,
                                              const Meanwhile& /*meanwhile*/) {
        return gather_rows(in_.rows, stencil);
    }

    template <class Meanwhile>
    PL_HD mpm::Moments<Vector3<Lanes>> gather(const mpm::Stencil<Lanes>& stencil, mpm::NodeMotion<Lanes>& start,
                                              TransferSets /*sets*/, const Meanwhile& meanwhile) {
        return gather_pairs(in_.pairs, stencil, start, [&](unsigned lane) {
            meanwhile(lane);
            pairs_.add(lane);
        });
    }

    template <class Meanwhile>
    PL_HD void scatter(const mpm::Deposit<Lanes>& deposit, unsigned begin, unsigned end, TransferSets sets,
                       const Meanwhile& meanwhile) {
        if (!sets.with_forces) {
            rows_.add(deposit, begin, end, meanwhile);
            return;
        }
        pairs_.hold(deposit, begin, end);
        if (!sets.with_starts) {
            pairs_.add_all(meanwhile);
        }
    }

    /// Writes the bin's tile, or two with the forces. See hands_on.
    PL_HD void move_to(mpm::Tile* tiles, bool with_forces, bool hands_on) {
        with_forces ? pairs_.move_to(tiles, hands_on) : rows_.move_to(tiles[0]);
    }

private:
    union TileCopy {
        alignas(64) Quad rows[mpm::tile_nodes + 1];
        PairTile pairs;
    };

    TileCopy in_;
    RowSums rows_;
    PairSums pairs_;
};

} // namespace PLIANT_ISA
} // namespace pl
