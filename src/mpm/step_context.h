#pragma once

#include "mpm/colliders.h"

namespace pl::mpm {

/// A block that lies in the same place as blocks of other fields.
struct SharedBlock {
    Index around[27];  ///< The blocks of its own field, by 9 x + 3 y + z; max_items where there is none.
    Index field_count; ///< In the first of those in one place, how many there are. In the others, 0.
    Index field;
    Index body; ///< One that has particles there.
};

struct MultiFieldView {
    Index count;
    const SharedBlock* blocks;
    const float* normal_weights; ///< Of each field: see MultiFieldContact.
    float friction;
    Word* impulse_sums; ///< Three for each pair of bodies, or null: what the later one has given the earlier.
    double impulse_scale;
};

/// All that a round of the clock reads and writes, in the executor's memory.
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
