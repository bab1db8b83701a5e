// Removes particles, and finds where each body's particles then are.
#pragma once

#include "mpm/particles/particles.h"
#include "pliant/field/subfield.h"

namespace pl::mpm {

struct Removal {
    Index sink, body;
};

/// Removes the particles that have entered sinks, and lists them.
std::vector<Removal> remove_in_sinks(Subfield& particles, Scratch& scratch);

/// Sets each body's range, among particles that are sorted by body.
void find_ranges(const Subfield& particles, Buffer<Body>& bodies);

} // namespace pl::mpm
