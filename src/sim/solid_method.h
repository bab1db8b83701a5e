// A scene's solids, on the finite element solver.
#pragma once

#include "fem/recovery.h"
#include "mpm/setup.h"
#include "sim/solid_contact.h"
#include "sim/stress_watch.h"

namespace pl {

class SolidMethod final : public Method {
public:
    /// The scene must outlive it, and have a solid. Throws InputError.
    SolidMethod(const Scene& scene, Scratch& scratch);

    void advance_to(double time, FunctionRef<bool()> keep_going) override { solver_->advance_to(time, keep_going); }
    double time() const override { return solver_->time(); }
    void follow(const Steering& steering) override;
    Totals totals(BodyId id) override;
    PeakStress peak_stress(BodyId id) override;
    double mass(BodyId id) override;
    PointView points(BodyId id) override;
    void find_stresses(BodyId id, Buffer<Mat3>& stresses) override;
    void add_arrays(BodyId id, const OutputDef& output, BodySnapshot& snapshot) override;
    void find_displacements(std::span<Vec3> probes) override;
    void find_probe_stresses(std::span<Mat3> probes) override;
    void find_reactions(double elapsed, Reactions& reactions) override;
    std::vector<double> load_areas() const override;
    Statistics statistics() const override;
    std::vector<std::string> take_warnings() override;
    const FieldMeans& field_means() const override { return plan_.field_means; }
    void enable_restart_points(std::function<void()> on_restart_point) override {
        solver_->enable_restart_points(std::move(on_restart_point));
    }
    void drop_caches() override;
    void serialize(const Archive& archive) override;

    /// The surfaces that particles collide with. There are none if contact is off.
    std::vector<mpm::ProxySetup> proxies() const;
    /// The scene's motion, with any initial displacement ramped up from zero.
    const Motion& first_motion(SupportId support) const;
    /// Throws InputError if the load cannot take these values.
    void require_fit(LoadId load, const fem::LoadCurves& curves) const;
    /// Of each solid, between the times at which it was read.
    std::vector<TimedPeak> greatest_stresses() const;
    const SolidPlan& plan() const { return plan_; }
    fem::Solver& solver() { return *solver_; }

private:
    struct Recovered {
        std::unique_ptr<fem::Recovery> recovery;
        std::int64_t steps = -1; ///< That the solver had taken at its last update.
    };

    const fem::Recovery& recovery_of(std::size_t solid);
    PeakStress peak_of_solid(std::size_t solid);
    void watch_stresses();
    std::size_t index_of(BodyId body) const { return scene_->bodies()[body.index].index; }

    const Scene* scene_;
    SolidPlan plan_;
    std::unique_ptr<fem::Solver> solver_;
    std::optional<SolidContact> contact_;
    std::vector<Recovered> recoveries_;
    std::vector<StressWatch> watches_;
    std::map<std::size_t, Buffer<Index>> node_places_; ///< Of the bodies whose points have been asked for.
};

} // namespace pl
