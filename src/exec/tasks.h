#pragma once

#include "pliant/base/function_ref.h"
#include "pliant/exec/executor.h"

namespace pl {

/// Calls task(i) for each i below `count`, as if at the same time: tasks may share nothing that they write, not even a
/// Scratch. On a CPU they go to its threads. On a GPU they share their launches and waits: see exec/cuda/batch.h.
/// So does an executor that a task makes for the same GPU, which must not outlive the task.
void for_each_task(Executor& executor, Index count, FunctionRef<void(Index)> task);

} // namespace pl
