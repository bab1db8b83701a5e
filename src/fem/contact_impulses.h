// Contact in explicit steps: the nodes first move freely, and impulses then correct those that have hit something.
#pragma once

#include "fem/body.h"
#include "solve/obstacles.h"

#include <deque>

namespace pl::fem {

class ContactImpulses {
public:
    /// The bodies and the obstacles must outlive it.
    ContactImpulses(std::deque<Body>& bodies, solve::Obstacles& obstacles);

    /// Corrects the nodes and `x`, a copy of each body's displacements, after a step to `time`. In that step, forces
    /// acted for the time `kick` and velocities for `drift`. Returns false if surfaces have intersected for many steps
    /// in a row.
    bool apply(std::span<Vector* const> x, double time, double kick, double drift);

    const solve::Obstacles& obstacles() const { return *obstacles_; }
    void describe(Columns& column) { column("crossed_steps", crossed_steps_); }

private:
    std::deque<Body>* bodies_;
    solve::Obstacles* obstacles_;
    Vector inverse_mass_, x_, force_; ///< For all the bodies, concatenated.
    Vector part_;
    int crossed_steps_ = 0;
};

} // namespace pl::fem
