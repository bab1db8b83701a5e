#pragma once

#include "geometry/meshing/working_mesh.h"

namespace pl {

/// Improves the worst elements by local changes. A change is made only if it improves the worst element that it
/// touches, and keeps to the surface and its creases.
void improve(WorkingMesh& mesh, const TargetSurface& target, int order);

} // namespace pl
