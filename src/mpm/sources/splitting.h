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
    /// In cells. So much may be at the corners of a clamp, where the true stretch is unbounded.
    static constexpr double harmless_volume = 8;

    bool needs_split = false;
    /// At rest, of the particles that may tear in spite of that: they have no splits left, or no rest shape to be
    /// fitted to.
    double tearing_volume = 0;
    Index tearing_body = max_items; ///< The first that has any.

    PL_HD friend Overstretch operator+(const Overstretch& a, const Overstretch& b) {
        return {a.needs_split || b.needs_split, a.tearing_volume + b.tearing_volume,
                min(a.tearing_body, b.tearing_body)};
    }
};

// These are for when a run of steps has just ended.

Overstretch find_overstretch(const StepContext& context, Index particle_count, Scratch& scratch);

/// Appends the children, with ids from `first_id` on, so the particles must then be sorted. Returns their parents in
/// ascending order, one for each two. `bodies` are those of the context.
Buffer<Index> split_particles(StepContext context, Subfield& particles, Body* bodies, Index first_id, Scratch& scratch);

} // namespace pl::mpm
