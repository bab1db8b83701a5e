#include "base/text.h"
#include "sim/simulation_state.h"

#include <fmt/core.h>

namespace pl {

PointView Simulation::points(BodyId body) const {
    state_->require_sound();
    checked(body, state_->scene.bodies().size(), "body");
    return state_->kind_of(body).points(body);
}

std::span<const Mat3> Simulation::stresses(BodyId body) const {
    state_->require_sound();
    checked(body, state_->scene.bodies().size(), "body");
    Buffer<Mat3>& stresses = state_->stresses.try_emplace(body.index, *state_->executor).first->second;
    state_->kind_of(body).find_stresses(body, stresses);
    return {stresses.data(), stresses.size()};
}

std::pair<Strides, Index> Simulation::find_attribute(BodyId body, const std::string& name, int components) {
    state_->require_sound();
    const std::vector<BodyPlace>& bodies = state_->scene.bodies();
    const BodyPlace::Method method = bodies[checked(body, bodies.size(), "body")].method;
    if (method == BodyPlace::Method::fem || method == BodyPlace::Method::rigid) {
        throw InputError("attribute",
                         "only particles have attributes; for a solid, keep a Buffer in the order of its nodes");
    }
    const std::vector<AttributeDef>& all = state_->scene.def().attributes;
    const auto found = std::ranges::find(all, name, &AttributeDef::name);
    if (found == all.end()) {
        throw InputError("attribute", fmt::format("none is named {}; add it to SceneDef::attributes", quote(name)));
    }
    if (found->components != components) {
        throw InputError("attribute", fmt::format("{} has {} components, and the type has {}; ask for one that matches",
                                                  quote(name), found->components, components));
    }
    ParticleMethod& particles = dynamic_cast<ParticleMethod&>(state_->kind_of(body));
    return {particles.solver().attribute(found - all.begin()), particles.range_of(body).first};
}

Executor& Simulation::executor() const {
    return *state_->executor;
}

} // namespace pl
