// A loop over particles that knows the bin of each.
#pragma once

#include "mpm/grid/blocks.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {

/// Calls visit(bin, particle) for each particle of the bins for which chosen(bin) is true.
template <class Chosen, class Visit>
struct EachInBins {
    GridView grid;
    Index strands;
    Chosen chosen;
    Visit visit;

    PL_HD void operator()(Index item) const {
        const Index b = item / strands;
        if (chosen(b)) {
            for (Index i = grid.bins[b].begin + item % strands; i < grid.bins[b].end; i += strands) {
                visit(b, i);
            }
        }
    }
};

template <class Chosen, class Visit>
void for_each_in_bins(Executor& executor, const GridView& grid, const Chosen& chosen, const Visit& visit) {
    const Index strands = executor.on_gpu() ? 128 : 1;
    for_each<Grain::heavy>(executor, grid.bin_count * strands, EachInBins<Chosen, Visit>{grid, strands, chosen, visit});
}

} // namespace pl::mpm
