// Tells two parts of one body apart by where they began.
//
// Each copy of a node traces the node back to the body at rest, through its nearest particle. In unbroken material all
// copies arrive at the same point, whatever their sides. Across a contact there is a jump.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Just after a sort, writes MultiFieldView::beyond_jump.
void find_material_jumps(const StepContext& context, SideSet* beyond_jump, Scratch& scratch);

} // namespace pl::mpm
