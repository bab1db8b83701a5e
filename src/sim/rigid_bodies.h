// A scene's rigid bodies and joints, as a subsystem with a term, and as results.
#pragma once

#include "pliant/field/field.h"
#include "sim/rigid_surface.h"
#include "sim/scene_contact.h"

namespace pl {

class RigidBodies final : public BodyKind {
public:
    /// The scene and the plan must outlive it. Its points and bodies start at these among the system's. Throws
    /// InputError.
    RigidBodies(const Scene& scene, const DynamicsPlan& plan, Index first_point, std::size_t first_body,
                Scratch& scratch);

    rigid::Bodies& subsystem() { return bodies_; }
    /// Null if there are none.
    constraints::Joints* joints() { return joints_ ? &*joints_ : nullptr; }
    /// The system's number for the first point in a body's setup.
    Index first_point(std::size_t body) const { return first_point_ + bodies_.first_point(body); }
    void add_surfaces(std::vector<BodySurface>& surfaces) const;
    /// Before the first time step. `contact` may be null.
    void attach(dynamics::TimeStepper& stepper, const SceneContact* contact);

    Totals totals(BodyId id) override;
    PeakStress peak_stress(BodyId /*id*/) override { return {}; }
    double mass(BodyId id) override { return plan_->setup.bodies[index_of(id)].mass; }
    PointView points(BodyId id) override;
    void find_stresses(BodyId /*id*/, Buffer<Mat3>& stresses) override { stresses.reset(0); }
    void add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) override;
    void find_displacements(std::span<Vec3> probes) override;
    void find_probe_stresses(std::span<Mat3> /*probes*/) override {}
    std::vector<double> load_areas() const override;

    RigidState state(BodyId id);
    /// Of the scene's joints, in its units.
    std::vector<double> joint_positions() const;

    // See Method.
    void follow(const Steering& steering);
    void find_reactions(double to_force, Reactions& reactions);
    void serialize(const Archive& archive);

private:
    /// Of the points of a body's drawn surface.
    struct Movement {
        std::vector<Vec3> displacements, velocities;
    };

    std::size_t index_of(BodyId body) const { return scene_->bodies()[body.index].index; }
    const rigid::State& state_of(std::size_t body);
    const TriangleSurface& drawn(std::size_t body);
    Movement movement_of(std::size_t body, std::span<const Vec3> points);
    void require_probes_inside() const;

    const Scene* scene_;
    const RigidPlan* plan_;
    Index first_point_;
    std::size_t first_body_;
    rigid::Bodies bodies_;
    std::optional<constraints::Joints> joints_;
    const dynamics::TimeStepper* stepper_ = nullptr;
    const SceneContact* contact_ = nullptr;
    std::vector<rigid::State> states_; ///< They are fetched once for each time step.
    std::int64_t fetched_at_ = -1;
    std::map<std::size_t, TriangleSurface> drawn_;

    struct StoredPoints {
        Field field;
        Buffer<Index> places;
    };
    std::map<std::size_t, std::unique_ptr<StoredPoints>> stored_points_; ///< Of the bodies whose points were asked for.
    Executor* executor_;
};

} // namespace pl
