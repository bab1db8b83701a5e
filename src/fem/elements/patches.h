#pragma once

#include "exec/device_lists.h"
#include "fem/elements/element_data.h"
#include "fem/elements/numbering.h"
#include "pliant/field/field.h"

namespace pl::fem {

/// Runs of neighbouring elements of one group, for the CPU. A thread takes a whole patch, and adds its elements' shares
/// to the patch's own sums, which stay in its cache. Most nodes are in one patch, so little is then left to sum.
struct Patches {
    /// `nodes` has the node of each link, or max_items for padding. On a GPU there are no patches.
    Patches(const Numbering& numbering, const ElementData& data, std::span<const Index> nodes, Field& field,
            Executor& executor);

    std::vector<Index> first_slots, first_sums; ///< Of each patch, and then the ends.
    Buffer<Vec3> sums;
    DeviceLists of_nodes; ///< The places of each node's sums.
};

} // namespace pl::fem
