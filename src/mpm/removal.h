// What changes when particles come and go.
#pragma once

#include "mpm/particles.h"
#include "pliant/field/subfield.h"

namespace pl::mpm {

struct Removal {
    Index sink, body;
};

/// Compacts away the particles that sinks have caught, and lists them.
std::vector<Removal> remove_caught(Subfield& particles, Scratch& scratch);

/// Sets each body's range, among particles that are sorted by body.
void find_ranges(const Subfield& particles, Buffer<Body>& bodies);

} // namespace pl::mpm
