#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// Material that folds over or closes behind a tool starts to push while it is still a cell or two apart, so stirring
/// would fill soil and liquids with voids. When periodic work is due, this finds such voids in the grid's masses, and
/// adds them to the gaps that the particles there must close before they carry pressure.
void find_voids(Executor& executor, const StepContext& context);

} // namespace pl::mpm
