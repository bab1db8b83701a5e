#pragma once

#include "exec/uploads.h"
#include "fem/setup.h"
#include "material/law.h"

namespace pl::fem {

/// The elements of one material fill the slots from `begin` up to `end`, which are whole tiles.
struct Group {
    Index begin, end;
    Law law;
    double density;
};

/// The order in which kernels hold a body's elements and nodes, so that neighbours in space are neighbours in memory.
struct Numbering {
    Numbering(const BodySetup& body, Index tile, Executor& executor);

    std::vector<Group> groups;
    Uploads programs;            ///< Of the groups' laws.
    std::vector<Index> elements; ///< The mesh's element in each slot, or max_items in one that only fills a tile.
    std::vector<Index> nodes;    ///< The new number of each of the mesh's nodes.
    Index corner_count = 0;      ///< The corners are numbered before the middles of edges.
};

} // namespace pl::fem
