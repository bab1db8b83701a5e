#pragma once

#include "geometry/meshing/working_mesh.h"

namespace pl {

/// Delaunay refinement: the Delaunay tetrahedra of sampled nodes that lie inside the surface, with more nodes wherever
/// they miss its creases, deviate from it or change size too fast. Slivers are left among them.
WorkingMesh refine_delaunay(const TargetSurface& target);

} // namespace pl
