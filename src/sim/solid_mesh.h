// A solid's elements and their materials.
#pragma once

#include "fem/setup.h"
#include "pliant/scene.h"

namespace pl {

/// Null unless it is a volume mesh.
const Tetrahedra* tetrahedra_of(const Shape& shape);
int order_of(const SolidDef& def);

/// Whether its shape is a volume mesh that gives these nodes and elements.
bool has_mesh(const SolidDef& def, const Tetrahedra& mesh);

/// The body, without its supports, loads and probes. It has the `stored` mesh, if there is one. Throws InputError.
fem::BodySetup mesh_solid(const SolidDef& def, const Tetrahedra* stored, std::vector<std::string>& warnings);

/// The thickness of a plate with the same volume and area.
double thickness_of(const Tetrahedra& mesh, std::span<const ElementFace> faces);

/// Linear elements are too stiff in a nearly incompressible material, and in a wall that bends.
void warn_of_locking(const fem::BodySetup& body, std::span<const ElementFace> faces,
                     std::vector<std::string>& warnings);

} // namespace pl
