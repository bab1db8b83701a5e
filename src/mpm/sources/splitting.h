// Splits elastic particles that are stretched apart, which would otherwise tear (numerical fracture).
//
// A body's particles repeat a pattern along the axes. Once that is stretched to much more than a cell, the grid sees
// notches in the surface, and under tension those grow. So a particle is split in three along the stretched axis, a
// third of the period apart: the pattern is then whole again, with a third of its period. The middle one is the
// particle itself, so supports, loads, probes and results follow the same material as before. The other two are its
// children.
#pragma once

#include "mpm/step_context.h"
#include "pliant/field/subfield.h"

namespace pl::mpm {

struct Overstretch {
    bool needs_split = false;
    bool is_beyond_limit = false; ///< Some particle is stretched further than splitting can follow.

    PL_HD friend Overstretch operator+(const Overstretch& a, const Overstretch& b) {
        return {a.needs_split || b.needs_split, a.is_beyond_limit || b.is_beyond_limit};
    }
};

// These are for when a run of steps has just ended.

Overstretch find_overstretch(const StepContext& context, Index particle_count, Scratch& scratch);

/// Whether much of a body is beyond that limit.
bool may_tear(const StepContext& context, const Body& body, Scratch& scratch);

/// Appends the children, with ids from `first_id` on, so the particles must then be sorted. Returns their parents in
/// ascending order, one for each two. `bodies` are those of the context.
Buffer<Index> split_particles(StepContext context, Subfield& particles, Body* bodies, Index first_id, Scratch& scratch);

} // namespace pl::mpm
