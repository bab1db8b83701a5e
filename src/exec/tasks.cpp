#include "exec/tasks.h"

#include "exec/back_ends.h"
#include "pliant/exec/cpu/threads.h"

namespace pl {

void for_each_task(Executor& executor, Index count, FunctionRef<void(Index)> task) {
    if (executor.on_gpu()) {
        run_as_batch(executor, count, task);
        return;
    }
    parallel_ranges(executor, count, 1, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            task(i);
        }
    });
}

} // namespace pl
