#pragma once

#include "collision/start.h"
#include "collision/tree.h"

namespace pl::collision {

/// The mesh and the positions are in host memory. `near` lists every pair of faces that could intersect.
InitialOverlaps find_overlaps(const Setup& setup, const CollisionMeshView& mesh, std::span<const Vec3> positions,
                              std::span<const FacePair> near);

} // namespace pl::collision
