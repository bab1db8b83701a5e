#include "mpm/stepper.h"

#include "mpm/holds.h"
#include "mpm/multi_field_contact.h"
#include "mpm/peak_forces.h"
#include "mpm/proxy_surfaces.h"
#include "mpm/smoothing.h"
#include "mpm/voids.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

void move_colliders(Executor& executor, const BoundaryView& boundary, const StepControl* control) {
    for_each(executor, boundary.mover_count, [=] PL_KERNEL(Index m) {
        if (!control->pass.idle()) {
            boundary.colliders[boundary.movers[m]].move_to(control->time, control->pass);
        }
    });
}

void advance_step(Executor& executor, StepControl* control) {
    for_each(executor, 1, [=] PL_KERNEL(Index) { control->advance(); });
}

} // namespace

std::unique_ptr<Stepper> make_stepper(Executor& executor) {
#if PLIANT_CUDA
    if (executor.on_gpu()) {
        return make_cuda_stepper(executor);
    }
#endif
    return make_cpu_stepper(executor);
}

void Stepper::start(Executor& executor, const StepContext& context, const StepControl& state) {
    queued_steps_ = state.steps;
    StepControl* control = context.control;
    for_each(executor, 1, [=] PL_KERNEL(Index) {
        *control = state;
        control->start();
    });
    move_colliders(executor, context.boundary, control);
}

void pause_steps(Executor& executor, StepControl* control) {
    for_each(executor, 1, [=] PL_KERNEL(Index) { control->pausing = true; });
}

void Stepper::finish_step(Executor& executor, const StepContext& context, const ProxySurfaces& proxies) {
    apply_multi_field_contact(executor, context);
    if (!proxies.list().empty()) {
        proxies.move(context.control);
        load_proxies(executor, context);
        proxies.update_mass_ratios();
    }
    apply_constraints(executor, context);
    if (!proxies.list().empty()) {
        proxies.apply_impulses(context.control);
    }
    StepControl* control = context.control;
    advance_step(executor, control);
    if (++queued_steps_ % StepControl::constraint_steps == 0) {
        sample_forces(executor, context);
    }
    move_colliders(executor, context.boundary, control);
    smooth_liquids(executor, context);
    find_voids(executor, context);
}

} // namespace pl::mpm
