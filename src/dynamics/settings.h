#pragma once

#include "dynamics/step.h"
#include "math/key_times.h"
#include "pliant/integrator.h"
#include "pliant/motion.h"

namespace pl::dynamics {

struct Settings {
    Integrator integrator = Integrator::bdf2;
    Damping damping{};
    double longest_step = HUGE_VAL;
    Keyed<Vec3> gravity{};
    bool automatic_step = false;    ///< Whether `longest_step` is pliant's choice for an implicit integrator.
    double max_load_increment = 1;  ///< Of the loads that a static analysis has from the start, in one step.
    double impact_step = HUGE_VAL;  ///< Implicit steps may be shortened to this, to resolve an impact.
    double crossing_time = 0;       ///< About how long the fastest wave takes to cross an element.
    bool meets_particles = false;   ///< Whether particles may press on the bodies.
    bool inelastic_impacts = false; ///< Whether some bodies can meet with nothing to store the energy.

    /// Whether an explicit step ends with a solve of the system, where impulses of contact alone would not do.
    bool solves_system = false;

    bool has_inertia() const { return integrator != Integrator::statics; }
    /// Whether forces are reported as means over time. That of particles is noisy, even in a static analysis.
    bool takes_means() const { return has_inertia() || meets_particles; }
    bool is_explicit() const { return integrator == Integrator::explicit_steps; }

    /// Adds the times at which a time step must end for this value.
    template <class T>
    void add_stops(const Keyed<T>& keyed, std::vector<double>& times) const {
        add_key_times(keyed, times);
        // An implicit step takes the load at its end. So even with the user's time step, a pulse that is shorter than
        // that needs several.
        if (automatic_step) {
            add_times_between_keys(keyed, longest_step, HUGE_VAL, times);
        } else if (has_inertia() && !is_explicit() && may_be_pulse(keyed)) {
            add_times_between_keys(keyed, longest_step, (1 - 1e-9) * longest_step, times);
        }
    }

    void add_stops(const Motion& motion, std::vector<double>& times) const {
        add_stops(motion.rotate.degrees, times);
        add_stops(motion.translate, times);
    }
};

/// See LoadDef.
struct LoadCurves {
    Keyed<double> pressure{};
    Keyed<Vec3> traction{}, force{}, torque{};

    void add_stops(const Settings& settings, std::vector<double>& times) const {
        settings.add_stops(pressure, times);
        for (const Keyed<Vec3>* own : {&traction, &force, &torque}) {
            settings.add_stops(*own, times);
        }
    }
};

/// The largest angle, in degrees, through which any of them turns.
inline double turn_between(std::span<const Motion> motions, const LoadPoint& from, const LoadPoint& to) {
    double most = 0;
    for (const Motion& motion : motions) {
        const Keyed<double>& degrees = motion.rotate.degrees;
        most = max(most, abs(to.load_factor * degrees.at(to.time) - from.load_factor * degrees.at(from.time)));
    }
    return most;
}

} // namespace pl::dynamics
