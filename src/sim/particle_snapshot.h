// From the MPM solver to a snapshot.
#pragma once

#include "mpm/solver.h"
#include "pliant/scene.h"
#include "pliant/snapshot.h"

namespace pl {

Totals particle_totals(const mpm::Solver& solver, std::size_t body);

/// Fills in the points and the arrays that `output` asks for.
void add_particle_arrays(const mpm::Solver& solver, std::size_t body, const OutputDef& output, BodySnapshot& snapshot);

} // namespace pl
