#pragma once

#include "mpm/boundary/colliders.h"
#include "mpm/lagrangian/lagrangian_view.h"

namespace pl::mpm {

/// The copies of one field's block, at a place that has more than one block.
struct SharedBlock {
    GridView::Range around[27]; ///< Those at its place and next to it, by 9 x + 3 y + z.
    Index field_count;          ///< In the first at a place, how many fields are there. In the others, 0.
    Index field;
    Index body;       ///< A body that has particles in it.
    bool joins_again; ///< Whether there are several, and contact points act on any in this time step.
};

/// What tells a block of the grid from the other copies of it.
struct BlockSide {
    Vec3f direction;
    SideSet opposed;
    Side side;
    bool has_copies; ///< Its velocities then mean nothing until the copies are joined.
};

/// How two velocity fields meet, or the two sides of a slit in one.
struct FieldLaw {
    enum Kind : std::uint8_t {
        coulomb,
        joined,  ///< They have one velocity at each node, as if they were one field.
        disabled ///< They pass through each other.
    };

    float friction;
    Kind kind;
};

struct FieldPair {
    Index low, high;
    FieldLaw law;
};

struct MultiFieldView {
    Index count;
    SharedBlock* blocks;
    const BlockSide* sides; ///< Of each block of the grid.
    /// For each node of `blocks`, the sides that are parted from the rest in this time step. Null if no particle has
    /// one.
    SideSet* splits;
    /// For the same nodes, the sides that belong to another part of the body than the rest: see material_jumps.h.
    const SideSet* beyond_jump;
    const float* normal_weights; ///< Of each field: see MultiFieldContact.
    float friction;
    Word* impulse_sums; ///< Three for each pair of bodies, or null: the later body's impulse on the earlier.
    double impulse_scale;
    PeakForce* peaks; ///< One for each of those pairs.
    Index pair_count;
    const FieldPair* field_pairs; ///< The pairs that have a law of their own, in order.
    Index field_pair_count;
    const Index* groups; ///< Fields of one group would be one field, but for those pairs.

    PL_HD FieldLaw law_between(Index a, Index b) const {
        if (field_pair_count == 0) {
            return {friction, FieldLaw::coulomb};
        }
        const Index low = min(a, b), high = max(a, b);
        const Index at = first_where(field_pair_count, [&](Index k) {
            return field_pairs[k].low != low ? field_pairs[k].low > low : field_pairs[k].high >= high;
        });
        if (at < field_pair_count && field_pairs[at].low == low && field_pairs[at].high == high) {
            return field_pairs[at].law;
        }
        return {friction, a != b && groups[a] == groups[b] ? FieldLaw::joined : FieldLaw::coulomb};
    }

    PL_HD bool has_copies(Index block) const { return splits != nullptr && sides[block].has_copies; }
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
    LagrangianView lagrangian;
    bool has_formula;
};

} // namespace pl::mpm
