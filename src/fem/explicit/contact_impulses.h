// Contact in explicit steps: the nodes first move freely, and impulses then correct those that have hit something.
#pragma once

#include "fem/subsystem.h"

namespace pl::fem {

/// Vectors are those of all the solids, which must outlive it.
class NodeImpulses {
public:
    explicit NodeImpulses(Solids& solids);

    /// Along each axis. It is zero along one that is constrained.
    const Vector& inverse_masses() const { return inverse_masses_; }
    /// Corrects the nodes for forces that acted for the time `kick`, in a step whose velocities acted for `drift`.
    void apply(const Vector& forces, double kick, double drift);

private:
    Solids* solids_;
    Vector inverse_masses_;
};

class ContactImpulses {
public:
    /// Both must outlive it.
    ContactImpulses(Solids& solids, dynamics::ImpulseTerm& contact);

    /// After a step to `time`: see NodeImpulses::apply. `x` is a copy of each body's displacements, and is kept so.
    /// Returns false if surfaces have intersected for many steps in a row.
    bool apply(std::span<Vector* const> x, double time, double kick, double drift);

    const dynamics::Term& contact() const { return *contact_; }
    void describe(Columns& column) { column("crossed_steps", crossed_steps_); }

private:
    Solids* solids_;
    dynamics::ImpulseTerm* contact_;
    NodeImpulses impulses_;
    Vector x_, force_;
    int crossed_steps_ = 0;
};

} // namespace pl::fem
