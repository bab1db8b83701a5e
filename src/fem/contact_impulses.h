// Contact in explicit steps: once the nodes have moved freely, impulses put right those that have run into something.
#pragma once

#include "fem/body.h"
#include "solve/obstacles.h"

#include <deque>

namespace pl::fem {

class ContactImpulses {
public:
    /// Both must outlive it.
    ContactImpulses(std::deque<Body>& bodies, solve::Obstacles& obstacles);

    /// Corrects the nodes and `x`, a copy of each body's displacements, after a step to `time` whose forces acted for
    /// `kick` and whose velocities for `drift`. Returns false if surfaces have been crossed for many steps.
    bool apply(std::span<Vector* const> x, double time, double kick, double drift);

    const solve::Obstacles& obstacles() const { return *obstacles_; }
    void describe(Columns& column) { column("crossed_steps", crossed_steps_); }

private:
    std::deque<Body>* bodies_;
    solve::Obstacles* obstacles_;
    Vector inverse_mass_, x_, force_; ///< Of all the bodies, end to end.
    Vector part_;
    int crossed_steps_ = 0;
};

} // namespace pl::fem
