// The narrow phase: which candidates touch, and how.
#pragma once

#include "contact/pair.h"
#include "contact/tree.h"
#include "solve/obstacles.h"

namespace pl::contact {

struct Situation {
    SurfaceView surface;
    const Vec3* begun; ///< The vertices at the start of the step.
    Sweep sweep;       ///< From the safe state to the one that is tried.
    PairList settled;  ///< At the start of the step.
    PairList last;     ///< At the last pass.
    double firmness;   ///< A spring's stiffness, over that of the elements under it.
    double stride;     ///< See Obstacles::sense.
    bool sprung;       ///< Whether forces are wanted.
    bool lifting;      ///< See Pair::most_used.
};

/// Fills `pairs`, in the order of their keys.
solve::Encounter find_pairs(const Situation& situation, const Buffer<PairKey>& candidates, int key_bits,
                            Buffer<Pair>& pairs, Scratch& scratch);

} // namespace pl::contact
