#pragma once

#include "mpm/colliders.h"

namespace pl::mpm {

/// A block at the same position as blocks of other velocity fields.
struct SharedBlock {
    Index around[27];  ///< Its neighbours in its own field, by 9 x + 3 y + z; max_items where there is none.
    Index field_count; ///< In the first block at a position, how many share that position. In the others, 0.
    Index field;
    Index body; ///< A body that has particles in it.
};

struct MultiFieldView {
    Index count;
    const SharedBlock* blocks;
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
    bool has_liquid, has_soil, has_formula;
};

} // namespace pl::mpm
