// Forces between bodies. A term's vectors have an entry for each point of every subsystem, so it knows no kind of body.
#pragma once

#include "dynamics/blocks.h"
#include "dynamics/compliance.h"
#include "dynamics/constraints.h"
#include "dynamics/impact_control.h"
#include "dynamics/step.h"

#include <optional>

namespace pl::dynamics {

/// A body, by its place among those of all subsystems, and what acts on it, in words.
struct Culprit {
    std::size_t body = 0;
    std::string against = "nothing";
};

class Term : public Constraints {
public:
    /// Whether it acts between bodies even while they do not touch.
    virtual bool joins() const = 0;
    /// The share of the way between these that one step may go.
    virtual double longest_share(const LoadPoint& /*from*/, const LoadPoint& /*to*/) const { return HUGE_VAL; }

    /// Begins a time step from the last accepted one.
    virtual void begin(const Step& step) = 0;

    // These are at the displacements of the last `detect`.
    virtual void add_forces(Vector& to) = 0;
    /// The tangent is symmetric.
    virtual void add_product(const Vector& x, Vector& to) = 0;
    virtual void add_blocks(const Blocks& blocks) = 0;
    /// Whether it can find its forces by Gauss-Seidel, if it is the only term and acts on one subsystem.
    virtual bool can_relax() const { return false; }
    /// After `take_iterate`, finds new forces, which the next `detect` keeps, and the frames' increment under them.
    virtual Sweeps relax(const Blocks& /*frames*/, const Vector& /*residual*/, Vector& /*increment*/,
                         int /*most_sweeps*/) {
        return {};
    }
    /// From now until the next `begin`, its forces are unknowns, which only `solve_dual` changes.
    virtual void begin_dual() {}
    /// After `take_iterate`, finds new forces, and adds what they do to the points' increment. Returns whether it
    /// could.
    virtual bool solve_dual(Compliance& /*compliance*/, Vector& /*increment*/) { return false; }
    /// The work that it does in the time step.
    virtual EnergyChange energy_change(const Step& /*step*/) { return {}; }
    /// Whether it has stopped a motion in this time step, with nothing to store the energy.
    virtual bool has_inelastic_impact() { return false; }
    /// Where it is furthest from being met, if it is anywhere.
    virtual std::optional<Culprit> culprit() const = 0;

    /// Ends the time step. Its impulse is the forces times Rate::time, plus Rate::carry times the last step's impulse.
    /// The forces of a static step replace the previous ones.
    virtual void accept(const Step& step) = 0;
    /// Whether anything touched at the end of the last accepted step.
    virtual bool was_touching() const { return false; }

    /// Peak forces are means between these calls.
    virtual void sample_forces(double /*since*/, double /*time*/) {}
    virtual void drop_caches() {}
};

/// A term that explicit steps can meet by impulses, with no linear solve.
class ImpulseTerm : public Term {
public:
    /// After `detect` and `take_iterate`, finds the forces that would restore every gap, if a force moved each point by
    /// `scale` times its `inverse_mass` along each axis.
    virtual void find_impacts(const Vector& inverse_mass, double scale, Vector& to) = 0;
};

} // namespace pl::dynamics
