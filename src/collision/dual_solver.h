// Solves for the contact forces between deformable bodies, which enter only by their compliance. It works on the host.
//
// Projected Gauss-Seidel settles which pairs are open, stuck or slipping, with no further search or factorisation.
// Nonsmooth conjugate gradients speed it up (Silcowitz-Hansen, Niebe and Erleben 2010).
#pragma once

#include "collision/linear_pair.h"
#include "dynamics/compliance.h"

namespace pl::collision {

/// How far the pairs' forces are from their law, over the tolerance, in the body where that is most.
double scaled_law_error(std::span<const Pair> pairs, Index bodies, double penalty_factor);

/// Finds the forces that meet the law of the linearised pairs, and leaves them there. `increment` is at first that of
/// the points under the pairs' present forces. Returns false, and changes nothing, if the pairs are too many.
bool solve_dual(std::span<Pair> pairs, const CollisionMeshView& mesh, double penalty_factor,
                dynamics::Compliance& compliance, std::span<Vec3> increment);

} // namespace pl::collision
