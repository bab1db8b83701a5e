// A scene's solids, as a subsystem and as results.
#pragma once

#include "fem/results/recovery.h"
#include "fem/subsystem.h"
#include "sim/scene_contact.h"
#include "sim/stress_watch.h"

namespace pl {

class SolidBodies final : public BodyKind {
public:
    /// All that it is given must outlive it. Its subsystem and its surfaces come first in the system. Throws
    /// InputError.
    SolidBodies(const Scene& scene, const DynamicsPlan& plan, dynamics::Monitor& monitor, Scratch& scratch);

    fem::Solids& subsystem() { return *solids_; }
    void add_surfaces(std::vector<BodySurface>& surfaces);
    /// Before the first time step. `contact` may be null.
    void attach(dynamics::TimeStepper& stepper, SceneContact* contact);

    Totals totals(BodyId id) override;
    PeakStress peak_stress(BodyId id) override;
    double mass(BodyId id) override;
    PointView points(BodyId id) override;
    void find_stresses(BodyId id, Buffer<Mat3>& stresses) override;
    void add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) override;
    void find_displacements(std::span<Vec3> probes) override;
    void find_probe_stresses(std::span<Mat3> probes) override;
    std::vector<double> load_areas() const override;

    // See Method.
    void follow(const Steering& steering);
    void find_reactions(double elapsed, Reactions& reactions);
    // These come before and after the subsystem's own.
    void serialize_meshes(const Archive& archive) const;
    void serialize(const Archive& archive);

    /// The scene's motion, with any initial displacement ramped up from zero.
    const Motion& first_motion(SupportId support) const;
    /// Throws InputError if the load cannot take these values.
    void require_fit(LoadId load, const fem::LoadCurves& curves) const;
    /// Of each solid, between the times at which it was read.
    std::vector<TimedPeak> greatest_stresses() const;

private:
    struct Recovered {
        std::unique_ptr<fem::Recovery> recovery;
        std::int64_t steps = -1; ///< That had been taken at its last update.
    };

    const fem::Recovery& recovery_of(std::size_t solid);
    PeakStress peak_of_solid(std::size_t solid);
    void watch_stresses();
    std::vector<double> pressures(std::size_t solid, std::span<const Vec3> points);
    std::size_t index_of(BodyId body) const { return scene_->bodies()[body.index].index; }

    const Scene* scene_;
    const SolidPlan* plan_;
    const fem::Settings* settings_;
    std::unique_ptr<fem::Solids> solids_;
    const dynamics::TimeStepper* stepper_ = nullptr;
    SceneContact* contact_ = nullptr;
    std::vector<Recovered> recoveries_;
    std::vector<StressWatch> watches_;
    std::map<std::size_t, Buffer<Index>> node_places_; ///< Of the bodies whose points have been asked for.
};

} // namespace pl
