#pragma once

#include "dynamics/impact_control.h"
#include "dynamics/newton.h"
#include "fem/implicit/body_compliance.h"
#include "fem/implicit/neutral_modes.h"
#include "fem/implicit/preconditioner.h"

#include <functional>

namespace pl::fem {

using dynamics::EnergyChange;
using dynamics::Step;

/// The equilibrium of one body at the end of a step, inertia included. The unknowns are the nodes' displacements.
class Equilibrium final : private dynamics::Problem {
public:
    /// `on_iteration` is called in each iteration of a linear solve, and may throw to abort the solve.
    Equilibrium(Body& body, const Settings& settings, std::function<void()> on_iteration);

    // These two start from the body's state, and do not change it. See dynamics::Newton.
    dynamics::Outcome solve_full_steps(const Step& step);
    dynamics::Outcome solve_line_search(const Step& step);

    // These let a dynamics::System solve for this body together with others.
    void begin_coupled(const Step& step);
    dynamics::Problem& problem() { return *this; }
    Vector& guess() { return x_; }
    const Vector& prescribed() const { return prescribed_; }
    /// How far a node would go in the step if nothing stopped it.
    double expected_travel() const;
    /// Copies the forces of contact and the other terms. `noise` is the norm of their rounding error.
    void set_contact_forces(const Vec3* forces, double noise);
    /// Sets the diagonal blocks of the contact tangent. `greatest_strain` is that of any of the bodies.
    void set_contact_diagonal(const Mat3* contact_diagonal, double greatest_strain);
    /// A mean, from the energy at the x last evaluated.
    double strain() const;

    /// Null unless the body is small and elastic, and its tangent is symmetric.
    BodyCompliance* compliance();
    /// Brings that up to the x last evaluated, in place of `linearise`.
    void follow_with_compliance();

    const Body& body() const { return *body_; }

    /// Of the equilibrium just found.
    dynamics::Stability stability();
    const ElementSummary& summary() const { return summary_; }
    /// Of the dynamic step just solved.
    EnergyChange energy_change();
    const dynamics::Newton& newton() const { return newton_; }

    /// Makes that equilibrium the body's state.
    void accept();
    /// Called after a failed solve, which the tangent's single precision may have caused.
    void use_precise_tangent();
    /// Recomputes the body's strains from its state, after a solve that is not accepted.
    void abandon();

    /// The cost of rebuilding the caches, in linear iterations.
    double cache_cost() const { return preconditioner_.cost(); }
    void drop_caches();
    void serialize(const Archive& archive);

private:
    void begin(const Step& step);
    void choose_initial_guess();
    void extrapolate(bool in_contact);
    bool is_balanced(const Vector& force) const;
    void find_net_force(Vector& to) const;
    void begin_alone(const Step& step);
    void mark_compliance_stale();

    State evaluate(const Vector& x, Vector& force) override;
    double work(const Vector& from, const Vector& to) override;
    void linearise(const Vector& x, bool exact) override;
    void regularise(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    void find_curvature(const Vector& step, Vector& to) override;
    int max_linear_iterations() const override { return preconditioner_.max_linear_iterations(); }
    bool improve_preconditioner() override { return preconditioner_.improve_preconditioner(tangent_at_); }
    bool conservative() const override { return !body_->loads.follows() && !body_->elements.data().unsymmetric; }
    bool yields() const override { return body_->plastic; }
    double extent() const override { return body_->extent; }

    Body* body_;
    std::function<void()> on_iteration_;
    double drag_;
    RoundingNoise noise_;
    Preconditioner preconditioner_;
    std::optional<std::unique_ptr<BodyCompliance>> compliance_; ///< It is made when it is first asked for.
    dynamics::Newton newton_;

    Step step_;
    LoadPoint reached_{0, 0}; ///< The end of the last accepted step.
    double inertia_ = 0;      ///< The inertial force is this times M (predictor - x).
    /// The tolerance allows for the rounding error of displacements only up to this size. Otherwise a floating part
    /// could drift away until any residual passed.
    double displacement_cap_ = 0;
    Vector x_, prescribed_, predictor_;
    Vector residual_force_; ///< The residual at the x last evaluated, with the constrained nodes' part.
    Vector applied_, inertial_;
    Vector tangent_at_;
    Vector last_net_force_; ///< At the end of the last dynamic step, without contact and mass damping. It may be empty.
    Vector spare_;
    Vector contact_; ///< The contact forces. Empty when the body is solved alone.
    /// The force that delivers the particles' impulse in this step, and their impulse in the last one.
    Vector particle_forces_, last_particle_impulses_;
    double contact_noise_ = 0, residual_ = 0;
    double last_residual_ = 0;          ///< Before the last Newton step with the compliance.
    double rounding_ = 0;               ///< The norm of the residual that rounding error alone could cause.
    double node_stiffness_, node_mass_; ///< Typical values at one node.
    /// A stiffness that is added to the tangent alone. It keeps the Newton step of a floating body finite until the
    /// body touches something.
    double stabilisation_ = 0;
    double regularisation_ = 0;
    std::optional<NeutralModes> neutral_modes_; ///< Of a floating body in one piece.
    bool relieved_ = false;                     ///< Whether the last tangent leaves those out.
    double greatest_strain_ = 0;
    ElementSummary summary_;

    bool carries_particles_ = false;    ///< Whether they have ever pressed on it.
    bool accepted_ = false;             ///< Whether the last solve was accepted.
    bool first_static_tangent_ = false; ///< Whether the next tangent is the first of a static solve.
    bool on_path_ = false;              ///< Whether the last tangent was taken at an iterate that led to the present x.
};

} // namespace pl::fem
