// Builds a scene's system of dynamics from its subsystems and terms, and steps it.
#pragma once

#include "sim/rigid_bodies.h"
#include "sim/solid_bodies.h"

namespace pl {

class DynamicsMethod final : public Method {
public:
    /// The scene must outlive it, and have a body that is not of particles. Throws InputError.
    DynamicsMethod(const Scene& scene, Scratch& scratch);

    void advance_to(double time, FunctionRef<bool()> keep_going) override { stepper_->advance_to(time, keep_going); }
    double time() const override { return stepper_->time(); }
    void follow(const Steering& steering) override;
    void find_reactions(double elapsed, Reactions& reactions) override;
    Statistics statistics() const override;
    std::vector<std::string> take_warnings() override;
    const FieldMeans& field_means() const override { return plan_.solids.field_means; }
    void enable_restart_points(std::function<void()> on_restart_point) override {
        stepper_->enable_restart_points(std::move(on_restart_point));
    }
    void drop_caches() override { stepper_->drop_caches(); }
    void serialize(const Archive& archive) override;

    // Each is null if it has none.
    SolidBodies* solids() { return solids_ ? &*solids_ : nullptr; }
    RigidBodies* rigid_bodies() { return rigid_ ? &*rigid_ : nullptr; }
    /// Of each of its bodies. There are none if contact is off.
    std::span<const BodySurface> surfaces() const { return surfaces_; }
    dynamics::TimeStepper& stepper() { return *stepper_; }

private:
    Index point_of(BodyId body, Index node);
    void make_stepper(dynamics::System& system, bool by_impulses);
    void add_tie_reactions(std::span<const Wrench> impulses, double to_force, Reactions& reactions) const;

    const Scene* scene_;
    DynamicsPlan plan_;
    dynamics::Monitor monitor_;
    std::optional<SolidBodies> solids_;
    std::optional<RigidBodies> rigid_;
    std::optional<constraints::Ties> ties_;
    std::vector<BodySurface> surfaces_;
    std::optional<SceneContact> contact_;
    std::optional<dynamics::System> system_;
    std::unique_ptr<dynamics::TimeStepper> stepper_;
};

} // namespace pl
