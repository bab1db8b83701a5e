// Finds where two parts of one body face each other.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {

/// Whether any body has two surfaces that face each other, however far apart. Most have none, and cost nothing more.
bool may_face_itself(const StepContext& context, Index body_count, Scratch& scratch);

/// Gives a Side to each particle that has none, and is in front of such a surface. Returns whether any is.
bool face_surfaces(const StepContext& context, Index particle_count, Scratch& scratch);

} // namespace pl::mpm
