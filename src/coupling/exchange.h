// Takes particles and solids through time together, each with its own step.
//
// Time goes in coupling steps. In each, the particles step against proxy surfaces: copies of the solids' surfaces whose
// vertices have the mass that answers within a coupling step. The solids then step under just the impulses that their
// proxy surfaces were given, so momentum is kept. A proxy surface starts each coupling step with its solid's velocity,
// and is drawn toward its solid's position. It never jumps, so no particle is left behind it. This is a Robin condition
// on the particles, which unlike a prescribed motion is stable however light the solid is (Badia, Nobile and Vergara
// 2008).
#pragma once

#include "coupling/surface_mesh.h"
#include "fem/solver.h"
#include "mpm/solver.h"

namespace pl::coupling {

/// What ties a proxy surface's vertex to its node, in the scene's units.
struct NodeLink {
    Index node;
    double least_mass, most_mass; ///< Infinite if a support holds it.
    double impedance;             ///< The mass that a wave sets moving in a unit of time.
};

class Exchange {
public:
    /// The particles have a proxy surface for each solid, made from its surface mesh. Both solvers must outlive it.
    Exchange(mpm::Solver& particles, fem::Solver& solids, std::span<const fem::BodySetup> bodies,
             std::span<const SurfaceMesh> surface_meshes, Scratch& scratch);

    /// As either solver's.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    /// The length that a coupling step would have now.
    double coupling_step() const { return coupling_step_; }

    /// From now on `advance_to` stops at restart points, to call this: see sim/restart_points.h.
    void enable_restart_points(std::function<void()> on_restart_point) {
        on_restart_point_ = std::move(on_restart_point);
    }
    void serialize(const Archive& archive);

private:
    void choose_coupling_step();
    void sync_proxies();
    void load_solids(double duration);

    mpm::Solver* particles_;
    fem::Solver* solids_;
    Scratch* scratch_;
    std::vector<Index> starts_{0}; ///< Of each solid's vertices.
    Buffer<NodeLink> links_;
    double coupling_step_ = HUGE_VAL, last_lag_ = 0, proxy_speed_ = 0;
    std::int64_t coupling_step_count_ = 0;
    std::function<void()> on_restart_point_;
};

} // namespace pl::coupling
