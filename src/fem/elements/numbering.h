#pragma once

#include "exec/uploads.h"
#include "fem/setup.h"
#include "material/law.h"

namespace pl::fem {

/// The elements of one material fill the slots from `begin` up to `end`, which are whole tiles. A slot is an element's
/// index in storage.
struct Group {
    Index begin, end;
    Law law;
    double density;
};

/// The order in which a body's elements and nodes are stored, so that neighbours in space are neighbours in memory.
struct Numbering {
    Numbering(const BodySetup& body, Index tile, Executor& executor);

    std::vector<Group> groups;
    Uploads programs;            ///< The compiled formulas of the groups' materials.
    std::vector<Index> elements; ///< The mesh's element in each slot, or max_items for padding.
    std::vector<Index> nodes;    ///< The new number of each of the mesh's nodes.
    Index corner_count = 0;      ///< Corner nodes are numbered before midside nodes.
};

} // namespace pl::fem
