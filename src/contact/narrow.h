// The narrow phase: which candidates touch, and how.
#pragma once

#include "contact/pair.h"
#include "contact/tree.h"
#include "solve/obstacles.h"

namespace pl::contact {

struct NarrowPhaseInput {
    CollisionMeshView mesh;
    const Vec3* begun;     ///< The vertices at the start of the step.
    Sweep sweep;           ///< From the safe state to the one that is tried.
    PairList accepted;     ///< At the start of the step.
    PairList last;         ///< At the last pass.
    double penalty_factor; ///< A spring's stiffness, over that of the elements under it.
    double step_fraction;  ///< See Obstacles::detect.
    bool penalty;          ///< Whether forces are wanted.
    bool augmented;        ///< See Pair::most_used.
};

/// Fills `pairs`, in the order of their keys.
solve::ContactStatus find_pairs(const NarrowPhaseInput& input, const Buffer<PairKey>& candidates, int key_bits,
                                Buffer<Pair>& pairs, Scratch& scratch);

} // namespace pl::contact
