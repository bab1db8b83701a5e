#include "dynamics/impact_control.h"

namespace pl::dynamics {
namespace {

/// An impact is resolved if no step changes the energy by more than this share of the greatest kinetic energy.
constexpr double resolved_share = 0.002;

double tolerance_of(const EnergyChange& change) {
    return 1e-3 * (change.kinetic + abs(change.strain));
}

} // namespace

bool ImpactControl::shortens(const EnergyChange& change, double length) {
    const double kinetic = max(most_kinetic_, change.kinetic_before);
    // Where the strain energy is the greater, loads press the bodies together, and there is no impact.
    if (length <= 1.01 * shortest_step_ || change.error() <= resolved_share * kinetic ||
        abs(change.strain) > 2 * kinetic) {
        return false;
    }
    longest_step_ = max(length / 4, shortest_step_);
    return true;
}

bool ImpactControl::gains_energy(const EnergyChange& change) const {
    // Under slow loads the gain is only the work of opening the gap, which another integrator would not change.
    return change.gain() > lost_ + tolerance_of(change) && change.kinetic > 0.01 * abs(change.strain);
}

void ImpactControl::accept(const EnergyChange& change, bool touching, double length) {
    steps_since_contact_ = touching ? 0 : min(steps_since_contact_ + 1, +watched_steps);
    lost_ = is_watching(touching) ? max(0.98 * lost_ - change.gain(), -tolerance_of(change)) : 0;
    most_kinetic_ = max(most_kinetic_, change.kinetic_before);
    if (change.error() <= resolved_share / 8 * most_kinetic_ && length > longest_step_ / 2) {
        longest_step_ *= 2;
    }
}

void ImpactControl::describe(Columns& column) {
    column("longest_step", longest_step_);
    column("lost", lost_);
    column("most_kinetic", most_kinetic_);
    column("steps_since_contact", steps_since_contact_);
}

} // namespace pl::dynamics
