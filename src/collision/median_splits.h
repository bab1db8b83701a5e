#pragma once

#include "collision/collision_mesh.h"
#include "pliant/exec/scratch.h"

namespace pl::collision {

/// Lists the faces in the order of the leaves of a complete binary tree, bodies first. Each node's faces are split at
/// the median of their longest axis. `leaves` is a power of two.
void order_by_median_splits(const CollisionMeshView& mesh, const Vec3* positions, Index leaves, Index* faces,
                            Scratch& scratch);

} // namespace pl::collision
