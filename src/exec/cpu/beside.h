#pragma once

#include "pliant/exec/executor.h"

#include <functional>
#include <future>

namespace pl {

/// Starts a task on the host, within the executor's limit of threads: with one, it is done at once. Wait for it before
/// the executor ends.
std::future<void> run_beside(Executor& executor, std::function<void()> task);

} // namespace pl
