// Finds the bodies that are strained beyond what their material law or their particles allow.
#pragma once

#include "mpm/particles/particles.h"
#include "pliant/exec/scratch.h"

#include <optional>

namespace pl::mpm {

/// The largest norm of F - I among a body's particles, if its law is one of small strains. Otherwise zero, at no cost.
double greatest_small_strain(const Particles& particles, const Body& body, Scratch& scratch);

/// An elastic body tears at about this distance between its particles, in cells, since the grid no longer joins them.
constexpr float tearing_spacing = 1.1F;

/// The last elastic body that is stretched so far anywhere.
std::optional<Index> find_overstretched(const Particles& particles, Index count, const Body* bodies, Scratch& scratch);

} // namespace pl::mpm
