// Finds the bodies that are strained beyond what their material law allows.
#pragma once

#include "mpm/particles/particles.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// The largest norm of F - I among a body's particles, if its law is one of small strains. Otherwise zero, at no cost.
double greatest_small_strain(const Particles& particles, const Body& body, Scratch& scratch);

} // namespace pl::mpm
