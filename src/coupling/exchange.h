// Takes particles and solids through time together, each with its own step.
//
// Time goes in spells. In each, the particles step against skins: copies of the solids' surfaces whose vertices have
// the mass that answers within a spell. The solids then step under just the impulses that their skins were given, so
// momentum is kept. A skin starts each spell with its solid's velocity, and is drawn toward its solid's position. It
// never jumps, so no particle is left behind it. This is a Robin condition on the particles, which unlike a prescribed
// motion is stable however light the solid is (Badia, Nobile and Vergara 2008).
#pragma once

#include "coupling/hide.h"
#include "fem/solver.h"
#include "mpm/solver.h"

namespace pl::coupling {

/// What ties a skin's vertex to its node, in the scene's units.
struct Tie {
    Index node;
    double least_mass, most_mass; ///< Infinite if a support holds it.
    double impedance;             ///< The mass that a wave sets moving in a unit of time.
};

class Exchange {
public:
    /// The particles have a skin for each solid, made from its hide. Both solvers must outlive it.
    Exchange(mpm::Solver& particles, fem::Solver& solids, std::span<const fem::BodySetup> bodies,
             std::span<const Hide> hides, Scratch& scratch);

    /// As either solver's.
    void advance_to(double time, FunctionRef<bool()> keep_going);

    /// The length that a spell would have now.
    double spell() const { return spell_; }

    /// From now on `advance_to` stops at waypoints, to call this: see sim/waypoints.h.
    void watch(std::function<void()> on_waypoint) { on_waypoint_ = std::move(on_waypoint); }
    void keep(const Archive& archive);

private:
    void choose_spell();
    void aim_skins();
    void load_solids(double duration);

    mpm::Solver* particles_;
    fem::Solver* solids_;
    Scratch* scratch_;
    std::vector<Index> starts_{0}; ///< Of each solid's vertices.
    Buffer<Tie> ties_;
    double spell_ = HUGE_VAL, last_lag_ = 0, skin_speed_ = 0;
    std::int64_t spells_ = 0;
    std::function<void()> on_waypoint_;
};

} // namespace pl::coupling
