// The time steps of the particles, which each back end runs in its own way.
#pragma once

#include "mpm/step_context.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

class LagrangianForces;
class ProxySurfaces;

class Stepper {
public:
    Stepper() = default;
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;
    virtual ~Stepper() = default;

    /// Called after each rebuild of the grid.
    virtual void attach(const GridView& grid, const ContactView& contacts) = 0;

    /// Runs at least one step, and no more than `wanted`. Steps after the step control has stopped do nothing.
    virtual void run(const StepContext& context, const ProxySurfaces& proxies, const LagrangianForces& lagrangian,
                     int wanted) = 0;

    /// Like `pause_steps`, it changes the step control in order with the queued steps. They start from `state`, and go
    /// towards its end time.
    void start(Executor& executor, const StepContext& context, const StepControl& state);

protected:
    /// What follows the particle and grid passes on either back end: contact between bodies, the colliders' boundary
    /// conditions, and the advance of time.
    void finish_step(Executor& executor, const StepContext& context, const ProxySurfaces& proxies);

private:
    /// Updates the impulse of each contact point from the nodes, and then the nodes from the changes.
    virtual void sweep_contacts(const StepContext& context, Sweep sweep) = 0;
    void solve_contacts(Executor& executor, const StepContext& context, const ProxySurfaces& proxies);

    std::int64_t queued_steps_ = 0; ///< The step control's count, once all are done, unless it stops first.
};

std::unique_ptr<Stepper> make_stepper(Executor& executor);
std::unique_ptr<Stepper> make_cpu_stepper(Executor& executor);
std::unique_ptr<Stepper> make_cuda_stepper(Executor& executor);

/// Ends the run with the step that is under way.
void pause_steps(Executor& executor, StepControl* control);

} // namespace pl::mpm
