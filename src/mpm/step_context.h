#pragma once

#include "mpm/boundary/colliders.h"

namespace pl::mpm {

/// The copies of one field's block, at a place that has more than one block.
struct SharedBlock {
    GridView::Range around[27]; ///< Those at its place and next to it, by 9 x + 3 y + z.
    Index field_count;          ///< In the first at a place, how many fields are there. In the others, 0.
    Index field;
    Index body; ///< A body that has particles in it.
};

/// How the copies of a node are parted in this time step: the two sides that face each other. The first is the heavier,
/// and has the particles that have no side. If it is none, all copies are joined.
struct NodeSplit {
    Side first, second;
};

struct MultiFieldView {
    Index count;
    const SharedBlock* blocks;
    const Side* sides;           ///< Of each block of the grid.
    NodeSplit* splits;           ///< 64 for each of `blocks`, or null if no particle has a side.
    const float* normal_weights; ///< Of each field: see MultiFieldContact.
    float friction;
    Word* impulse_sums; ///< Three for each pair of bodies, or null: the later body's impulse on the earlier.
    double impulse_scale;
    PeakForce* peaks; ///< One for each of those pairs.
    Index pair_count;
};

PL_HD Vec3 read_pair_impulse(const Word* impulse_sums, std::size_t pair, double scale) {
    const Word* own = impulse_sums + 3 * pair;
    return Vec3{number_in(own[0]), number_in(own[1]), number_in(own[2])} / scale;
}

/// Everything that the kernels of one time step read and write, in the executor's memory.
struct StepContext {
    StepControl* control;
    Particles particles;
    const Body* bodies;
    GridView grid;
    BoundaryView boundary;
    MultiFieldView multi_field;
    bool has_formula;
};

} // namespace pl::mpm
