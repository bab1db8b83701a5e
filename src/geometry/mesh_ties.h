// The ties within a volume mesh: see MeshTie.
#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

/// Gives a tied set that lists only nodes the outer faces that they cover, and drops a tie that then has none.
/// The sets must be tidy. Throws InputError.
void tidy_ties(Tetrahedra& mesh);

/// Leaves the mesh as format version 1 read it, with a warning.
void drop_ties(Tetrahedra& mesh);

/// How many unconnected pieces the mesh has, if those that a tie names count as one.
std::size_t count_tied_pieces(const Tetrahedra& mesh);

} // namespace pl
