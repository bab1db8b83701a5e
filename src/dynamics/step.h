// One time step or load increment, as subsystems and terms see it.
#pragma once

#include "pliant/portable.h"

namespace pl::dynamics {

/// A point on the path of the loads and motions. A static analysis first takes `load_factor` from 0 to 1, at time 0.
struct LoadPoint {
    double time = 0;
    double load_factor = 1;
};

/// The integrator's formula for any rate: (new value - past value) / `time`. The past value is the last one, plus
/// `carry` times its last change. `carry` is zero except in BDF2.
struct Rate {
    double time = 1, carry = 0;
};

/// An implicit time step or, if `length` is zero, a static load increment.
struct Step {
    LoadPoint to;
    double length = 0;
    Rate rate{};
    double duration = 0; ///< The time that a static increment takes, if particles may press on the bodies.
    double growth = 0;   ///< A static increment's length, over that of the last one. It is zero for the first.
    int cutbacks = 0;    ///< How often a static increment has been halved.
    bool at_key = false; ///< Whether a load or a motion may change its course at the start.

    /// The stiffness that the integrator gives to a unit mass.
    PL_HD double inertia() const { return length > 0 ? 1 / (rate.time * rate.time) : 0; }
    /// The step as velocities see it.
    Step with_duration() const { return duration > 0 ? Step{to, duration, {duration}} : *this; }
};

/// How a force adds to the sum that is reported: as its impulse or, where no means are taken, in place of the last
/// force.
class ImpulseRule {
public:
    ImpulseRule(const Step& step, bool takes_means)
        : takes_means_(takes_means), duration_(step.length > 0 ? step.rate.time : step.duration),
          carry_(step.rate.carry) {}

    /// `impulse` is that of the last step, and then of this one.
    template <class Force>
    PL_HD void add(const Force& force, Force& impulse, Force& sum) const {
        impulse = duration_ * force + carry_ * impulse;
        sum = takes_means_ ? sum + impulse : force;
    }

private:
    bool takes_means_;
    double duration_, carry_;
};

} // namespace pl::dynamics
