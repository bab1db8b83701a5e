// Kinematic contact for explicit steps: the forces that restore the gaps within one time step, whatever its length.
#pragma once

#include "collision/incidence.h"

namespace pl::collision {

/// Sets each pair's force, and the slip that is left for the next step. See dynamics::ImpulseTerm::find_impacts.
void resolve_impacts(Buffer<Pair>& pairs, const IncidenceView& incidence, const CollisionMeshView& mesh,
                     const Vec3* inverse_mass, double scale, Scratch& scratch);

} // namespace pl::collision
