// Rounds of the clock, which each back end runs in its own way.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

class ProxySurfaces;

class Stepper {
public:
    Stepper() = default;
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;
    virtual ~Stepper() = default;

    /// Called after each rebuild of the grid.
    virtual void attach(const GridView& grid) = 0;

    /// Runs at least one round, and no more than `wanted`. Rounds after the clock has stopped do nothing.
    virtual void run(const StepContext& context, const ProxySurfaces& proxies, int wanted) = 0;
};

std::unique_ptr<Stepper> make_stepper(Executor& executor);
std::unique_ptr<Stepper> make_cpu_stepper(Executor& executor);
std::unique_ptr<Stepper> make_cuda_stepper(Executor& executor);

// These act on the clock where it lives, in order with the rounds. It starts from `state`, towards that one's end.
void start_steps(Executor& executor, const StepContext& context, const StepControl& state);
void pause_steps(Executor& executor, StepControl* control);

/// What follows the two passes on either back end: bodies meet, colliders hold, and the clock ticks.
void finish_step(Executor& executor, const StepContext& context, const ProxySurfaces& proxies);

} // namespace pl::mpm
