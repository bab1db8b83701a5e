// Keeps the energy of implicit time steps in contact right. An impact that is shorter than the time step is a jump in
// velocity, which BDF2 carries on into the next steps: a stiff ball could leave a floor 25% faster than it came.
#pragma once

#include "field/archive.h"

#include <cmath>

namespace pl::dynamics {

/// Over one time step.
struct EnergyChange {
    double kinetic_before = 0, kinetic = 0, strain = 0;
    double work = 0; ///< Of all forces but those of contact, and of the colliders that move.
    double friction_work = 0;

    /// Contact and the integrator are the only sources of this, and should give none.
    double gain() const { return kinetic - kinetic_before - work; }
    /// The same, but for what friction has taken.
    double error() const { return min(abs(gain()), abs(gain() - friction_work)); }

    friend EnergyChange operator+(const EnergyChange& a, const EnergyChange& b) {
        return {a.kinetic_before + b.kinetic_before, a.kinetic + b.kinetic, a.strain + b.strain, a.work + b.work,
                a.friction_work + b.friction_work};
    }
};

class ImpactControl {
public:
    /// Time steps are shortened to resolve an impact, down to this length.
    explicit ImpactControl(double shortest_step) : shortest_step_(shortest_step) {}

    /// Whether a step must be judged: there is contact now, or there was a few steps ago.
    bool is_watching(bool touching) const { return touching || steps_since_contact_ < watched_steps; }
    double longest_step() const { return longest_step_; }

    /// Whether the step must be taken again, with the new `longest_step`.
    bool shortens(const EnergyChange& change, double length);
    /// Whether the step must be taken again by backward Euler, which cannot gain energy.
    bool gains_energy(const EnergyChange& change) const;

    /// `change` is all zero if the step was not judged.
    void accept(const EnergyChange& change, bool touching, double length);

    void describe(Columns& column);

private:
    /// What BDF2 carries on falls to a third at each step.
    static constexpr int watched_steps = 6;

    double shortest_step_, longest_step_ = HUGE_VAL;
    double lost_ = 0; ///< The energy that recent steps have lost, and that later ones may give back.
    double most_kinetic_ = 0;
    int steps_since_contact_ = watched_steps;
};

} // namespace pl::dynamics
