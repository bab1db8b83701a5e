// Makes room for the contact points of each bin.
#pragma once

#include "mpm/boundary/colliders.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

class ContactLists {
public:
    explicit ContactLists(Executor& executor);

    /// For a new grid, once the colliders near its bins and the bins of the surface points are known. It gives each
    /// surface point its slot.
    void attach(const GridView& grid, const BoundaryView& boundary, Scratch& scratch);

    ContactView view() const;

private:
    Buffer<ContactPoint> points_;
    Buffer<Index> first_, reserved_, counts_, bins_, place_of_bin_, blocks_, place_of_block_;
    Buffer<Node> nodes_;
    Index bin_count_ = 0, block_count_ = 0;
};

} // namespace pl::mpm
