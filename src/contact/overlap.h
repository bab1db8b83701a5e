#pragma once

#include "contact/start.h"
#include "contact/tree.h"

namespace pl::contact {

/// The surface and the vertices' positions are in host memory. `near` has every pair of faces that could cross.
InitialOverlaps find_overlaps(const Setup& setup, const CollisionMeshView& mesh, std::span<const Vec3> positions,
                              std::span<const FacePair> near);

} // namespace pl::contact
