// A scene's particle bodies, on the MPM solver.
#pragma once

#include "mpm/solver.h"
#include "sim/method.h"

#include <set>

namespace pl {

class ParticleMethod final : public Method, public BodyKind {
public:
    /// The scene must outlive it, and have particles or an emitter. The proxy surfaces are of the bodies
    /// `proxy_ids`. Time steps also end at `solid_key_times`. Throws InputError.
    ParticleMethod(const Scene& scene, std::span<const mpm::ProxySetup> proxies, std::vector<BodyId> proxy_ids,
                   std::span<const double> solid_key_times, Scratch& scratch);

    void advance_to(double time, FunctionRef<bool()> keep_going) override { solver_->advance_to(time, keep_going); }
    double time() const override { return solver_->time(); }
    void follow(const Steering& steering) override;
    Totals totals(BodyId body) override;
    PeakStress peak_stress(BodyId body) override;
    double mass(BodyId body) override;
    PointView points(BodyId body) override;
    void find_stresses(BodyId body, Buffer<Mat3>& stresses) override;
    void add_arrays(BodyId body, const OutputDef& output, BodySnapshot& snapshot) override;
    void find_displacements(std::span<Vec3> probes) override;
    void find_probe_stresses(std::span<Mat3> probes) override;
    void find_reactions(double elapsed, Reactions& reactions) override;
    std::span<const double> drained() const override { return solver_->drained(); }
    std::vector<double> load_areas() const override { return load_areas_; }
    Statistics statistics() const override;
    std::vector<std::string> take_warnings() override { return std::exchange(warnings_, {}); }
    const FieldMeans& field_means() const override { return field_means_; }
    void enable_restart_points(std::function<void()> on_restart_point) override {
        solver_->enable_restart_points(std::move(on_restart_point));
    }
    void drop_caches() override;
    void serialize(const Archive& archive) override;

    /// Where a body's particles begin in storage, and how many there are.
    std::pair<Index, Index> range_of(BodyId body) const;
    mpm::Solver& solver() { return *solver_; }

private:
    /// The first and the end of the solver's bodies that make up one of the scene's: its grades.
    std::pair<Index, Index> grades_of(BodyId body) const;
    Totals totals_of_grade(Index grade) const;
    void add_grade(Index grade, BodyId body, const OutputDef& output, BodySnapshot& snapshot) const;
    /// Among the solver's colliders.
    std::size_t first_proxy() const { return colliders_.size() + supports_.size() + ties_.size(); }
    void bind_probes();
    void check_initial_stresses();
    void check_strains();
    void check_crushing();

    const Scene* scene_;
    std::vector<BodyId> proxy_ids_;
    std::vector<BodyId> ids_;                          ///< Of the solver's bodies.
    std::vector<Material> materials_;                  ///< Likewise, but for emitters.
    std::vector<Index> starts_;                        ///< See ParticlePlan. Emitters follow.
    std::vector<std::size_t> supports_, ties_, loads_; ///< See ParticlePlan.
    std::vector<double> load_areas_;
    FieldMeans field_means_;
    std::vector<PlacedShape> colliders_, sinks_;
    std::unique_ptr<mpm::Solver> solver_;
    std::vector<mpm::Tracer> tracers_;
    std::vector<std::size_t> probes_; ///< That of each tracer.
    std::vector<std::string> warnings_;
    std::set<std::size_t> overstrained_; ///< The bodies that check_strains has warned of.
    std::set<Index> crushing_;           ///< Likewise, the colliders.
    std::size_t memory_ = 0;
};

} // namespace pl
