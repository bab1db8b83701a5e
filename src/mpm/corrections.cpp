// What the Solver does between runs of steps, to make up for what the grid has missed.
#include "mpm/lagrangian/formulations.h"
#include "mpm/solver.h"
#include "mpm/transfer/compatibility.h"
#include "mpm/transfer/shifting.h"

#include <algorithm>

namespace pl::mpm {

/// The steps between two looks for particles that should be Lagrangian, or 0 for none. Each sort may bring another.
int Solver::look_steps() const {
    int steps = 0;
    for (const Body& body : bodies()) {
        if (body.holds_together() && body.is_sparse()) {
            return StepControl::sparse_look_steps;
        }
        steps = body.holds_together() ? StepControl::compatibility_steps : steps;
    }
    return steps;
}

std::int64_t Solver::next_stop() const {
    static_assert(StepControl::compatibility_steps % 256 == 0 && 64 % StepControl::sparse_look_steps == 0,
                  "restart points must not change the result");
    const int looks = look_steps(), restarts = on_restart_point_ ? restart_steps() : 0;
    const int apart = looks != 0 && restarts != 0 ? min(looks, restarts) : looks + restarts;
    return apart != 0 ? (control_.steps / apart + 1) * apart : -1;
}

void Solver::correct_particles(const StepContext& context) {
    const bool fits = control_.steps % StepControl::compatibility_steps == 0;
    bool moved = fits && std::ranges::any_of(bodies(), &Body::has_rest_shape) &&
                 restore_compatibility(context, particle_count(), StepControl::compatibility_steps * step(), *scratch_);
    control_.needs_sort |= moved;
    if (control_.needs_sort && control_.steps >= control_.shift_step + StepControl::least_shift_steps &&
        std::ranges::any_of(bodies(), &Body::is_shifted)) {
        shift_particles(context, control_.time - std::exchange(control_.shift_time, control_.time), *scratch_);
        control_.shift_step = control_.steps;
        moved = true;
    }
    if (moved && !control_.caught && !drained_.empty()) {
        control_.caught = scratch_->executor().read(device_control_.data()).caught;
    }
    if (const int apart = look_steps();
        apart != 0 && (control_.steps % apart == 0 || (control_.needs_sort && looks_for_stretch()))) {
        renew_formulations(fits);
    }
}

/// Before a sort. Waves are faster in a stretched body, but a stiffer body may hide that, so it looks at every second
/// sort in any case.
bool Solver::looks_for_stretch() const {
    return sorts_ % 2 == 0 || std::ranges::any_of(bodies(), [&](const Body& body) {
               return body.is_elastic() &&
                      control_.latest.rate > body_table_.highest_rate + 0.5F * body.shear_rate * body.shear_rate;
           });
}

void Solver::renew_formulations(bool fits) {
    const bool tears = !lagrangian_.empty() && lagrangian_.mark_torn(context(), *scratch_);
    for (std::size_t b = 0; tears && b < bodies().size(); ++b) {
        body_table_.info[b].has_torn |= has_torn(particles(), bodies()[b], *scratch_);
    }
    const bool changes = tears || needs_formulations(context(), particle_count(), fits, *scratch_);
    if (changes) {
        choose_formulations(context(), particle_count(), *scratch_);
        lagrangian_.rebuild(context(), particle_count(), *scratch_);
        lagrangian_.fit_strains(context());
    }
}

} // namespace pl::mpm
