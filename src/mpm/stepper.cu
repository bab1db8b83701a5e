#include "mpm/stepper.h"

#include "mpm/boundary/peak_forces.h"
#include "mpm/boundary/proxy_surfaces.h"
#include "mpm/boundary/surface_points.h"
#include "mpm/multifield/multi_field_contact.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// Of the contact solver, after its warm start. The first time step has no impulses to start from.
constexpr int usual_sweeps = 2, first_sweeps = 32;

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

/// Bodies meet first, so that a collider has the last word on a node.
void Stepper::solve_contacts(Executor& executor, const StepContext& context, const ProxySurfaces& proxies) {
    apply_multi_field_contact(executor, context);
    if (!proxies.list().empty()) {
        proxies.move(context.control);
    }
    if (context.boundary.contacts.bin_count == 0) {
        proxies.apply_impulses(context.control);
        return;
    }
    place_surface_points(executor, context);
    const int sweeps = queued_steps_ == 0 ? first_sweeps : usual_sweeps;
    for (int s = 0; s <= sweeps; ++s) {
        sweep_contacts(context, s == 0 ? Sweep::warm_start : s == sweeps ? Sweep::last : Sweep::inner);
        join_sides(executor, context);
        proxies.apply_impulses(context.control);
    }
    advance_surface_points(executor, context);
}

void Stepper::finish_step(Executor& executor, const StepContext& context, const ProxySurfaces& proxies) {
    solve_contacts(executor, context, proxies);
    StepControl* control = context.control;
    advance_step(executor, control);
    if (++queued_steps_ % StepControl::peak_steps == 0) {
        sample_forces(executor, context);
    }
    move_colliders(executor, context.boundary, control);
}

} // namespace pl::mpm
