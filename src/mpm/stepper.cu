#include "mpm/stepper.h"

#include "exec/for_each.cuh"

namespace pl::mpm {

std::unique_ptr<Stepper> make_stepper(Executor& executor) {
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        return make_cuda_stepper(executor);
    }
#endif
    return make_cpu_stepper(executor);
}

void start_clock(Executor& executor, Clock* clock, double until) {
    for_each(executor, 1, [=] PL_KERNEL(Index) { clock->start(until); });
}

void pause_clock(Executor& executor, Clock* clock) {
    for_each(executor, 1, [=] PL_KERNEL(Index) { clock->pausing = true; });
}

} // namespace pl::mpm
