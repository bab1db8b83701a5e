// Finds where elasticity has a singular stress, which a finer mesh only makes higher.
#pragma once

#include "fem/setup.h"

namespace pl {

/// For each node, whether it shares an element with one that is on a sharp re-entrant edge, on the border of a support
/// that is no plane of symmetry, where two materials meet a free surface, or under a load that has no area.
std::vector<bool> near_singularities(const fem::BodySetup& body, const OuterSurface& surface);

} // namespace pl
