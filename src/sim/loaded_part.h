// Finds the faces, edges or nodes that a load acts on.
#pragma once

#include "sim/selection.h"

namespace pl {

/// With `whole_faces`, a face that a shape cuts is left out. Throws InputError at `place` if the selection is empty.
fem::LoadedPart loaded_part(const Selector& selector, const Selection& selection, bool whole_faces,
                            const std::string& place);

/// Throws InputError, at `place`, if a pressure or a traction has no face to act on, or a torque has no lever.
void require_fit(const fem::LoadCurves& curves, const fem::LoadedPart& part, const Tetrahedra& mesh,
                 const std::string& place);

/// At rest.
double area_of(const Tetrahedra& mesh, const fem::LoadedPart& part);

} // namespace pl
