#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/exec/executor.h"

namespace pl {

/// Covers [0, count) with calls to body(begin, end) on the threads of a CPU executor. Ranges of `grain` items or
/// fewer are not split. How the ranges fall varies from run to run, so results must not depend on it.
void parallel_ranges(Executor& executor, Index count, Index grain, FunctionRef<void(Index, Index)> body);

} // namespace pl
