// Initial contact: checks that no bodies overlap, and opens the gap between those that touch.
#pragma once

#include "collision/setup.h"
#include "pliant/exec/scratch.h"

#include <optional>

namespace pl::collision {

struct Overlap {
    Index body, other; ///< Indices of parts.
    Vec3 point;
};

struct InitialOverlaps {
    std::optional<Overlap> overlap;
    /// Bodies that intersect themselves at rest. Self-contact is turned off for them.
    std::vector<Overlap> self_intersections;
    /// Parts of one assembly that overlap. A rule turns their contact off.
    std::vector<Overlap> ignored{};
    bool touches_collider = false; ///< Whether a body starts within the gap of one.
};

/// A strain-free adjustment: moves each body vertex that starts within the gap of something back to exactly the gap.
/// The surfaces then carry no force until they are pressed together. An overlap of less than the widest gap counts as
/// touching, and `first_gap` is raised as far as it takes to remove it. A part that has a margin, and starts within it,
/// is first moved back by that as a whole.
InitialOverlaps open_initial_gaps(Setup& setup, Scratch& scratch);

} // namespace pl::collision
