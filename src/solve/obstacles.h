// Surfaces that the unknowns may not cross, as a search or an explicit step sees them.
//
// They keep a safe state, in which nothing has crossed. Any x may be tried. What it would run into, on the straight way
// there from the safe state, pushes it back. A step is over when that way is clear.
#pragma once

#include "solve/vectors.h"

#include <string>

namespace pl::solve {

/// What the obstacles make of an x.
struct ContactStatus {
    bool touching = false;
    double free_fraction = 1;  ///< The share of the way there that is free.
    double min_gap = 1;        ///< The least share of its gap that any contact has left.
    double min_loaded_gap = 1; ///< The same, of those that were bearing a load already.
    double noise = 0;          ///< The norm of the forces that rounding alone could give.

    double friction_error =
        0; ///< How far friction is from Coulomb's law, in the norm, over the limits that the law gives.

    bool is_safe() const { return free_fraction == 1 && min_gap > 0.2; }
};

class Obstacles {
public:
    virtual ~Obstacles() = default;

    /// Begins a step from the last that was accepted. `load_factor` scales the motions.
    virtual void move_to(double time, double load_factor) = 0;
    /// Finds the forces at x, to which `step_fraction` of a Newton step has led from the last `advance_safe_state`. The
    /// limits of friction follow the normal forces that far, so at 0 they are kept.
    virtual const ContactStatus& detect(const Vector& x, double step_fraction) = 0;
    /// Takes the safe state as far toward that x as it can go.
    virtual void advance_safe_state() = 0;
    /// Ends the step. Its impulse is the forces for `duration`, plus `carry` times the last step's. In a static step,
    /// which has no duration, the forces replace those before.
    virtual void accept(double duration, double carry) = 0;

    /// That of the last step that was accepted.
    virtual const ContactStatus& status_at_start() const = 0;

    // These three are at the x last sensed.
    virtual void find_forces(Vector& to) = 0;
    virtual void add_product(const Vector& x, Vector& to) = 0;
    virtual void find_diagonal(Buffer<Mat3>& to) = 0;
    /// For when a loaded contact has too little of its gap left.
    virtual void stiffen() = 0;

    /// In place of springs, for an explicit step. After `detect` and `advance_safe_state`, finds the forces that would
    /// open every gap, if a force moved each node by `scale` times its `inverse_mass` along each axis.
    virtual void find_impacts(const Vector& inverse_mass, double scale, Vector& to) = 0;

    /// A body in the tightest contact, and in words what it presses on and where.
    virtual std::pair<std::size_t, std::string> describe_tightest() const = 0;
};

} // namespace pl::solve
