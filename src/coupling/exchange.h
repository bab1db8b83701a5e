// Staggered coupling of particles and solids, each with its own time step.
//
// In each coupling step the particles advance first, against proxy surfaces: copies of the solids' surfaces whose
// vertices have the effective mass that responds within one coupling step. The solids then advance under exactly the
// impulses that their proxies received, which conserves momentum. A proxy starts each coupling step with its solid's
// velocity, and accelerates toward its solid's position. It never jumps, so it cannot skip over a particle. This is a
// Robin boundary condition on the particles, which unlike a prescribed motion is stable however light the solid is
// (Badia, Nobile and Vergara 2008).
//
// An impact ends a coupling step at once. The next is one time step of the particles, and it grows from there.
#pragma once

#include "dynamics/time_stepper.h"
#include "mpm/solver.h"

namespace pl::coupling {

/// Links a proxy vertex to its point of the system, in the scene's units.
struct PointLink {
    Index point;
    Vec3 rest;
    double least_mass, most_mass; ///< Bounds on its effective mass. Both are infinite at a fixed point.
    double impedance;             ///< The mass that a shear wave sets moving in unit time.
};

struct LinkedVertices;

class Exchange {
public:
    /// There is a link for each vertex of the particles' proxy surfaces. Both solvers must outlive it.
    Exchange(mpm::Solver& particles, dynamics::TimeStepper& solids, std::span<const PointLink> links, Scratch& scratch);

    /// See mpm::Solver::advance_to.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    /// The present length of a coupling step.
    double coupling_step() const { return coupling_step_; }

    /// Makes `advance_to` stop at each restart point and call this: see sim/restart_points.h.
    void enable_restart_points(std::function<void()> on_restart_point) {
        on_restart_point_ = std::move(on_restart_point);
    }
    void serialize(const Archive& archive);

private:
    Index link_count() const { return static_cast<Index>(links_.size()); }
    LinkedVertices linked_vertices() const;
    void read_points();
    /// The last one had this duration, and may have been ended by an impact.
    void choose_coupling_step(double duration, bool at_impact);
    void sync_proxies();
    void load_solids(double duration);

    mpm::Solver* particles_;
    dynamics::TimeStepper* solids_;
    Scratch* scratch_;
    Buffer<PointLink> links_;
    linalg::Vector displacements_, velocities_, forces_; ///< Of the system's points.
    linalg::Vector deferred_lags_; ///< Of each proxy vertex: the part of its lag that is not being corrected yet.
    bool points_are_read_ = false;
    double coupling_step_ = HUGE_VAL, last_lag_ = 0, proxy_speed_ = 0;
    double recent_acceleration_ = 0; ///< The greatest that particles have given a proxy vertex lately, in cells.
    std::int64_t coupling_step_count_ = 0;
    std::function<void()> on_restart_point_;
};

} // namespace pl::coupling
