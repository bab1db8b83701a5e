#include "sim/restart_points.h"

#include "sim/simulation_state.h"

namespace pl {

RestartPoints::RestartPoints(Simulation& simulation, std::function<void()> on_restart_point)
    : state_(simulation.state_.get()) {
    state_->on_restart_point = std::move(on_restart_point);
    const auto reach = [state = state_] { state->reach_restart_point(); };
    if (state_->exchange) {
        state_->exchange->enable_restart_points(reach);
        return;
    }
    for (Method* method : state_->methods) {
        method->enable_restart_points(reach);
    }
}

void RestartPoints::mark() {
    state_->reach_restart_point();
}

void RestartPoints::serialize(const Archive& archive) {
    state_->serialize(archive);
}

bool RestartPoints::are_far_apart() const {
    return !state_->particles && state_->scene.def().fem.integrator != Integrator::explicit_steps;
}

Snapshot RestartPoints::readings() const {
    return state_->snapshot({std::vector<std::string>{}});
}

double RestartPoints::mean_of_field(const std::string& name) const {
    FieldMeans means;
    for (const Method* method : state_->methods) {
        means.add(method->field_means());
    }
    return means.of(name);
}

} // namespace pl
