// The state in which bodies begin: apart, touching, or in each other.
#pragma once

#include "contact/setup.h"
#include "pliant/exec/scratch.h"

#include <optional>

namespace pl::contact {

struct Overlap {
    Index body, other; ///< Parts.
    Vec3 point;
};

struct InitialOverlaps {
    std::optional<Overlap> overlap;
    /// Bodies that pass through themselves at rest, and so no longer meet themselves.
    std::vector<Overlap> self_intersections;
};

/// Draws back the vertices of bodies that start within the gap of something, until they are just at it. They then
/// neither cross nor push, and push as soon as they are pressed. An overlap of less than the gap counts as touching.
InitialOverlaps open_initial_gaps(Setup& setup, Scratch& scratch);

} // namespace pl::contact
