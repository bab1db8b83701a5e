// The interface to contact, for Newton's method and for explicit steps: surfaces that the nodes may not cross.
//
// The obstacles keep a safe state, which is free of intersections. Any x may be tried. Whatever it would hit on the
// straight path from the safe state pushes it back. A time step can end only when that path is clear.
#pragma once

#include "solve/vectors.h"

#include <string>

namespace pl::solve {

/// The state of contact at a trial x.
struct ContactStatus {
    bool touching = false;
    double free_fraction = 1;  ///< The fraction of the path to x that is free of collisions.
    double min_gap = 1;        ///< The smallest fraction of its gap that any contact has left.
    double min_loaded_gap = 1; ///< The same, among contacts that already carried a load.
    double noise = 0;          ///< The norm of the forces that rounding error alone could cause.

    /// The norm of friction's departure from Coulomb's law, relative to the norm of Coulomb's limits.
    double friction_error = 0;
    double depth = 0;   ///< The furthest that any contact has come into its gap.
    bool pulls = false; ///< Whether a contact is in tension, as it may be at the initial guess.

    bool is_safe() const { return free_fraction == 1 && min_gap > 0.2; }
};

class Obstacles {
public:
    virtual ~Obstacles() = default;

    /// Begins a time step from the last accepted one. `load_factor` scales the colliders' motions. `inertia` is the
    /// stiffness that the integrator gives to a unit mass.
    virtual void move_to(double time, double load_factor, double inertia = 0) = 0;
    /// Finds the contacts and their forces at x, which is `step_fraction` of a Newton step from the last
    /// `advance_safe_state`. The friction limits move that far toward the new normal forces, so at 0 they stay as they
    /// are.
    virtual const ContactStatus& detect(const Vector& x, double step_fraction) = 0;
    /// Moves the safe state as far toward that x as it can go without a collision.
    virtual void advance_safe_state() = 0;
    /// Ends the time step. Its impulse is the forces times `duration`, plus `carry` times the last step's impulse. A
    /// static step has no duration, and its forces replace the previous ones.
    virtual void accept(double duration, double carry) = 0;

    /// The work that moving colliders would do in the time step, if it were accepted with these arguments.
    virtual double collider_work(double duration, double carry) = 0;
    /// In the time step, at the x of the last `detect`.
    virtual double friction_work() = 0;
    /// The status at the last `detect`.
    virtual const ContactStatus& status() const = 0;
    /// The status at the end of the last accepted step.
    virtual const ContactStatus& status_at_start() const = 0;

    // These three are at the x of the last `detect`.
    virtual void find_forces(Vector& to) = 0;
    virtual void add_product(const Vector& x, Vector& to) = 0;
    virtual void find_diagonal(Buffer<Mat3>& to) = 0;
    /// Changes the gaps that are far from suiting the x of this Newton iteration. Returns whether there were any.
    virtual bool adapt_gaps(int iteration) = 0;
    /// Raises the penalty stiffness, when a loaded contact has too little of its gap left.
    virtual void stiffen() = 0;

    /// Explicit steps use this in place of penalty forces, after `detect` and `advance_safe_state`. It finds the forces
    /// that would restore every gap, if a force moved each node by `scale` times its `inverse_mass` along each axis.
    virtual void find_impacts(const Vector& inverse_mass, double scale, Vector& to) = 0;

    /// For messages: a body in the contact with the smallest gap, and what it presses on and where.
    virtual std::pair<std::size_t, std::string> describe_tightest() const = 0;
};

} // namespace pl::solve
