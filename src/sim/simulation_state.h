// What is behind a Simulation.
#pragma once

#include "coupling/exchange.h"
#include "pliant/error.h"
#include "sim/collider_views.h"
#include "sim/dynamics_method.h"
#include "sim/particle_method.h"

#include <exception>
#include <map>

namespace pl {

template <class Tag>
std::size_t checked(Id<Tag> id, std::size_t count, const char* kind) {
    if (id.index >= count) {
        throw InputError(kind, "the id is not one that this simulation's scene gave");
    }
    return id.index;
}

struct Simulation::State {
    State(Scene description, std::shared_ptr<Executor> place);

    void add_particles();
    void advance_to(double time, FunctionRef<bool()> keep_going);
    void follow_steering();
    void drop_caches();
    void reach_restart_point();
    void serialize(const Archive& archive);
    void clear_reactions();
    void gather_warnings();
    void require_sound() const;

    BodyKind& kind_of(BodyId body) const { return *kinds.at(scene.bodies()[body.index].method); }
    /// Each once.
    std::vector<BodyKind*> all_kinds() const;
    // Each is null if there are none.
    SolidBodies* solids() { return system ? system->solids() : nullptr; }
    RigidBodies* rigid_bodies() { return system ? system->rigid_bodies() : nullptr; }
    /// Of all the probes. They are found together, once for each time.
    const std::vector<Vec3>& displacements();
    const std::vector<Mat3>& stresses_at_probes();
    Snapshot snapshot(const OutputDef& output);

    Scene scene;
    Steering steering;
    std::shared_ptr<Executor> executor; ///< It outlasts a restore, since the host may have memory of its own there.
    Scratch scratch;
    std::map<std::size_t, Buffer<Mat3>> stresses; ///< Of the bodies for which they were asked.
    std::optional<DynamicsMethod> system;
    std::optional<ParticleMethod> particles;
    std::vector<Method*> methods; ///< The particles' and the system's, or one of them.
    std::map<BodyPlace::Method, BodyKind*> kinds;
    std::optional<coupling::Exchange> exchange;
    Reactions reactions;
    double read_at = 0; ///< When those were last found.
    std::vector<Vec3> probed;
    std::vector<Mat3> probed_stresses;
    ColliderViews collider_views;
    std::vector<std::string> warnings;
    std::size_t scene_warning_count = 0; ///< The first of those, which follow from the scene and the device alone.
    std::exception_ptr failure;
    std::function<void()> on_restart_point;
    bool advancing = false;
};

} // namespace pl
