// What is behind a Simulation.
#pragma once

#include "coupling/exchange.h"
#include "sim/collider_views.h"
#include "sim/particle_method.h"
#include "sim/solid_method.h"

#include <exception>

namespace pl {

struct Simulation::State {
    State(Scene description, const Device& device);

    void advance_to(double time, FunctionRef<bool()> keep_going);
    void reach_waypoint();
    void clear_reactions();
    void gather_warnings();
    void require_sound() const;

    Method& method_of(BodyId body) const;
    /// Of all the probes. They are found together, once for each time.
    const std::vector<Vec3>& displacements();
    Snapshot snapshot(const OutputDef& output);

    Scene scene;
    std::unique_ptr<Executor> executor;
    Scratch scratch;
    std::optional<SolidMethod> solids;
    std::optional<ParticleMethod> particles;
    std::vector<Method*> methods; ///< The particles' and the solids', or one of them.
    std::optional<coupling::Exchange> exchange;
    Reactions reactions;
    double read_at = 0; ///< When those were last found.
    std::vector<Vec3> probed;
    ColliderViews collider_views;
    std::vector<std::string> warnings;
    std::exception_ptr failure;
    std::function<void()> on_waypoint;
    bool advancing = false;
};

} // namespace pl
