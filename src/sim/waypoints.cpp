#include "sim/waypoints.h"

#include "sim/simulation_state.h"

namespace pl {

Waypoints::Waypoints(Simulation& simulation, std::function<void()> on_waypoint) : state_(simulation.state_.get()) {
    state_->on_waypoint = std::move(on_waypoint);
    const auto reach = [state = state_] { state->reach_waypoint(); };
    if (state_->exchange) {
        state_->exchange->watch(reach);
        return;
    }
    for (Method* method : state_->methods) {
        method->watch(reach);
    }
}

void Waypoints::mark() {
    state_->reach_waypoint();
}

void Waypoints::keep(const Archive& archive) {
    state_->keep(archive);
}

bool Waypoints::are_far_apart() const {
    return !state_->particles && state_->scene.def().fem.integrator != Integrator::explicit_steps;
}

Snapshot Waypoints::readings() const {
    return state_->snapshot({std::vector<std::string>{}});
}

double Waypoints::mean_of_field(const std::string& name) const {
    FieldMeans means;
    for (const Method* method : state_->methods) {
        means.add(method->field_means());
    }
    return means.of(name);
}

} // namespace pl
