// The bodies of one kind, with their unknowns, their mass and their own forces.
//
// Terms do not see those unknowns. They act on points, whose displacements are a function of them. Pointers here are to
// the subsystem's own part of a vector of unknowns or of points, in the executor's memory.
#pragma once

#include "dynamics/blocks.h"
#include "dynamics/compliance.h"
#include "dynamics/impact_control.h"
#include "dynamics/newton.h"
#include "dynamics/step.h"

#include <optional>

namespace pl::dynamics {

struct WorkCounts {
    std::int64_t steps = 0, newton_iterations = 0, linear_iterations = 0;

    void add(const Newton& newton) {
        newton_iterations += newton.total_iterations();
        linear_iterations += newton.total_linear_iterations();
    }
};

/// A time step that does not converge is halved.
struct Cutbacks {
    /// It is halved this often before the slower line search is tried, and before giving up.
    static constexpr int before_line_search = 4, after_collapse = 7, most = 12;

    int count = 0;
    int line_search_from = before_line_search; ///< Raised when a line search fails, and over `most` after a collapse.
};

/// How Newton's method ended and, if it failed, in which body.
struct Result {
    Outcome outcome = Outcome::converged;
    std::size_t body = 0;
    int iterations = 0;

    bool converged() const { return outcome == Outcome::converged; }
};

class Subsystem {
public:
    /// What Newton's method must know of the present time step.
    struct Traits {
        double extent = 0; ///< The size of the largest body.
        int max_linear_iterations = 0;
        bool conservative = true, yields = false; ///< See Problem.
        bool floating = false;                    ///< Whether a static body may have nothing to hold it yet.
        bool may_buckle = false;                  ///< Whether a static equilibrium may be unstable.
        bool may_tip = false;     ///< Whether a body rests on a few vertices, from which it could always tip a little.
        bool overshoots = false;  ///< Whether a full Newton step may throw a body far, as one from a wedge does.
        bool frames_only = false; ///< Whether all its unknowns are those of frames: see Blocks.
    };

    virtual ~Subsystem() = default;

    virtual Index size() const = 0;
    virtual Index point_count() const = 0;
    virtual std::size_t body_count() const = 0;
    virtual const std::string& name_of(std::size_t body) const = 0;
    virtual Traits traits() const = 0;

    /// The share of the way between these that one step may go.
    virtual double longest_share(const LoadPoint& from, const LoadPoint& to) = 0;

    // Bodies that nothing acts on may be solved one by one, which is faster, and goes further where they buckle.
    virtual bool can_solve_alone() const { return false; }
    /// Leaves the solution in x.
    virtual Result solve_alone(const Step& /*step*/, Cutbacks& /*cutbacks*/, Vec3* /*x*/) { return {}; }

    /// Sets the initial guess, and the increment of the constrained unknowns. Returns how far a point would go in the
    /// step if nothing stopped it.
    virtual double begin(const Step& step, Vec3* x, Vec3* prescribed) = 0;
    /// Replaces an increment by the unknowns that it leads to from x.
    virtual void apply_increment(const Vec3* x, Vec3* increment) = 0;
    /// The multiple of a Newton step beyond which its linearisation is of no use.
    virtual double longest_multiple(const Vec3* /*step*/) { return HUGE_VAL; }
    /// Finds the points' displacements from rest. What follows is at this x.
    virtual void place_points(const Vec3* x, Vec3* points) = 0;
    /// The product with that function's Jacobian.
    virtual void move_points(const Vec3* increment, Vec3* points) = 0;

    /// Sets the residual, with the terms' forces on the points. `noise` is the norm of their rounding error.
    virtual Problem::State evaluate(const Vec3* x, const Vec3* point_forces, double noise, Vec3* force) = 0;
    /// Before the terms add to the blocks. Its points start at `first_point`.
    virtual void prepare(Blocks& /*blocks*/, Index /*first_point*/) {}
    /// In place of that, before Term::relax. It clears the residual of each body whose scaled one is below `tolerance`.
    virtual void prepare_relaxation(Blocks& /*blocks*/, double /*tolerance*/, Vec3* /*residual*/) {}
    /// After they have. `diagonal` is that of its points.
    virtual void linearise(const Mat3* diagonal, bool exact) = 0;
    /// y is its own tangent times x, plus the Jacobian's transpose times `point_products`.
    virtual void multiply(const Vec3* x, const Vec3* point_products, Vec3* y) = 0;

    /// Null unless that is cheap.
    virtual Compliance* compliance() { return nullptr; }

    // See Problem.
    virtual void regularise(double /*share*/) {}
    virtual void precondition(const Vec3* b, Vec3* x) = 0;
    virtual bool improve_preconditioner() { return false; }
    /// `to` is zero at first.
    virtual void find_curvature(const Vec3* /*step*/, Vec3* /*to*/) {}

    /// Of the dynamic step just solved.
    virtual EnergyChange energy_change() { return {}; }
    /// Makes that solution its state.
    virtual void accept(const Step& step) = 0;
    /// Recomputes its results from its state, after a solve that is not accepted or a restore.
    virtual void refresh(const LoadPoint& /*load_point*/) {}

    /// The body to blame for this outcome, if it has one.
    virtual std::optional<std::size_t> failed_body(Outcome /*outcome*/) const { return {}; }
    /// The next solve is shorter, since this body has failed.
    virtual void note_failure(std::size_t /*body*/) {}
    /// Why it failed, in words. `reached` says when, and `against` what term it struggles with. Both may be empty.
    virtual std::string cause_of_failure(std::size_t body, Outcome outcome, const std::string& reached,
                                         const std::string& against) const = 0;

    // These two serve particles, between time steps.
    virtual void read_points(Vec3* displacements, Vec3* velocities) = 0;
    virtual void set_particle_forces(const Vec3* forces) = 0;

    /// Peak forces are means between these calls.
    virtual void sample_forces(double /*since*/, double /*time*/) {}
    virtual void add_work_counts(WorkCounts& /*counts*/) const {}
    /// The cost of rebuilding the caches, in linear iterations.
    virtual double cache_cost() const { return 10; }
    virtual void drop_caches() {}
    virtual void serialize(const Archive& archive) = 0;
};

} // namespace pl::dynamics
