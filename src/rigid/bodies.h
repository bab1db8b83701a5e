// Rigid bodies as a subsystem. Each has two unknowns: its translation and its rotation in the time step.
//
// Its first points are the centre and the rotation of each body in turn. The bodies' other points follow.
#pragma once

#include "dynamics/subsystem.h"
#include "linalg/block_factor.h"
#include "rigid/body.h"
#include "rigid/setup.h"

#include <map>

namespace pl::rigid {

/// What a body keeps from one evaluation of its forces to the tangent.
struct Evaluation {
    Mat3 turn;    ///< The rotation, less the identity.
    Mat3 moments; ///< See Load.
    double residual, scaled_residual, typical_force, inertial_force;
    double translation_stiffness;
    Mat3 rotation_stiffness;
};

struct BodyPoint {
    Index body;
    Vec3 arm; ///< From the centre of mass, at rest.
    bool rotation;
};

/// The view that kernels use.
struct BodiesView {
    Index count;
    const Body* bodies;
    State *states, *trials; ///< At the start of the time step, and where `place_points` last had them.
    Evaluation* evaluations;
    const BodyPoint* points;
    dynamics::CarriedPoint* carried;
    ListsView points_of;
};

class Bodies final : public dynamics::Subsystem {
public:
    Bodies(const Setup& setup, const dynamics::Settings& settings, Scratch& scratch);

    BodiesView view() const;
    /// The place, among the subsystem's points, of the first in a body's setup.
    Index first_point(std::size_t body) const { return first_points_[body]; }
    std::vector<State> states() const { return states_.download(); }
    void set_load(std::size_t body, std::size_t load, const dynamics::LoadCurves& curves) {
        loads_[body][load].curves = curves;
    }
    void set_thrust(std::size_t body, const Keyed<Vec3>& thrust) { thrusts_[body] = thrust; }

    Index size() const override { return 2 * count(); }
    Index point_count() const override { return static_cast<Index>(points_.size()); }
    std::size_t body_count() const override { return count(); }
    const std::string& name_of(std::size_t body) const override { return names_[body]; }
    Traits traits() const override;
    double longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) override;
    double begin(const dynamics::Step& step, Vec3* x, Vec3* prescribed) override;
    void apply_increment(const Vec3* x, Vec3* increment) override;
    double longest_multiple(const Vec3* step) override;
    void place_points(const Vec3* x, Vec3* points) override;
    void move_points(const Vec3* increment, Vec3* points) override;
    dynamics::Problem::State evaluate(const Vec3* x, const Vec3* point_forces, double noise, Vec3* force) override;
    void prepare(dynamics::Blocks& blocks, Index first_point) override;
    void prepare_relaxation(dynamics::Blocks& blocks, double tolerance, Vec3* residual) override;
    void linearise(const Mat3* diagonal, bool exact) override;
    void multiply(const Vec3* x, const Vec3* point_products, Vec3* y) override;
    void regularise(double share) override { regularisation_ = share; }
    void precondition(const Vec3* b, Vec3* x) override { factor_.solve(b, x); }
    dynamics::EnergyChange energy_change() override;
    void accept(const dynamics::Step& step) override;
    std::optional<std::size_t> failed_body(dynamics::Outcome /*outcome*/) const override { return worst_; }
    std::string cause_of_failure(std::size_t body, dynamics::Outcome outcome, const std::string& reached,
                                 const std::string& against) const override;
    void read_points(Vec3* displacements, Vec3* velocities) override;
    void set_particle_forces(const Vec3* forces) override;
    void serialize(const Archive& archive) override;

private:
    Index count() const { return static_cast<Index>(names_.size()); }
    Executor& executor() const { return scratch_->executor(); }
    void find_loads(const dynamics::LoadPoint& load_point);

    Scratch* scratch_;
    dynamics::Settings settings_;
    std::vector<std::string> names_;
    std::vector<Vec3> centers_;
    std::vector<Index> first_points_;
    std::map<std::size_t, std::vector<LoadSetup>> loads_;
    std::map<std::size_t, Keyed<Vec3>> thrusts_;
    double extent_ = 0, typical_force_;
    bool has_loose_body_ = false;

    Buffer<Body> bodies_;
    Buffer<State> states_, trials_;
    Buffer<Evaluation> evaluations_;
    Buffer<BodyPoint> points_;
    Buffer<dynamics::CarriedPoint> carried_;
    DeviceLists points_of_;
    Buffer<Load> summed_loads_;
    Buffer<Wrench> particle_forces_;
    linalg::BlockMatrix matrix_;
    linalg::BlockFactor factor_;

    dynamics::Step step_; ///< As the velocities see it.
    double regularisation_ = 0;
    double greatest_force_ = 0, greatest_inertial_force_ = 0; ///< On any body, in the last evaluation.
    bool linearised_ = false;                                 ///< In this time step.
    std::optional<std::size_t> worst_;                        ///< The body that was furthest from equilibrium then.
};

} // namespace pl::rigid
