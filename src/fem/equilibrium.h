#pragma once

#include "fem/preconditioner.h"
#include "solve/newton.h"

#include <functional>

namespace pl::fem {

/// An implicit step, or with no `length` a static one.
struct Step {
    LoadPoint to;
    double length = 0;
    Rate rate{};
};

/// The balance of one body's forces at the end of a step, inertia included. Its unknown is the displacement.
class Equilibrium final : private solve::Problem {
public:
    /// `on_iteration` is called in each iteration of a linear solve, and may throw to end the search.
    Equilibrium(Body& body, const Settings& settings, std::function<void()> on_iteration);

    // These two search from the body's state, and leave that as it is. See solve::Newton.
    solve::Outcome solve_full_steps(const Step& step);
    solve::Outcome solve_line_search(const Step& step);

    // These let a GlobalSystem search in its place.
    void begin_coupled(const Step& step);
    solve::Problem& problem() { return *this; }
    Vector& guess() { return x_; }
    const Vector& prescribed() const { return prescribed_; }
    /// How far a node would go in the step if nothing stopped it.
    double expected_travel() const;
    /// Takes its part of the contact forces, which rounding has put `noise` into.
    void set_contact_forces(const Vector& forces, Index first, double noise);
    /// Takes the diagonal of their tangent.
    void set_contact_diagonal(const Mat3* contact_diagonal);

    void on_iteration() const { on_iteration_(); }

    const Body& body() const { return *body_; }

    /// Of the balance just found.
    solve::Stability stability();
    const ElementSummary& summary() const { return summary_; }
    const solve::Newton& newton() const { return newton_; }

    /// Makes that balance the body's state.
    void accept();
    /// After a search that failed, for which the tangent's rounding may be to blame.
    void use_precise_tangent();
    /// Makes the body fit to be read after a search that is not accepted.
    void abandon();

    /// What it costs to do without the caches for once, in linear iterations.
    double cache_cost() const { return preconditioner_.cost(); }
    void drop_caches();
    void serialize(const Archive& archive);

private:
    void begin(const Step& step);
    void choose_initial_guess();
    void begin_alone(const Step& step);

    State evaluate(const Vector& x, Vector& force) override;
    double work(const Vector& from, const Vector& to) override;
    void linearise(const Vector& x, bool exact) override;
    void regularise(double share) override;
    void multiply(const Vector& x, Vector& y) override;
    void precondition(const Vector& b, Vector& x) override;
    int max_linear_iterations() const override { return preconditioner_.max_linear_iterations(); }
    bool improve_preconditioner() override { return preconditioner_.improve_preconditioner(tangent_at_); }
    bool conservative() const override { return !body_->loads.follows() && !body_->elements.data().unsymmetric; }
    double extent() const override { return body_->extent; }

    Body* body_;
    std::function<void()> on_iteration_;
    double drag_;
    RoundingNoise noise_;
    Preconditioner preconditioner_;
    solve::Newton newton_;

    Step step_;
    LoadPoint reached_{0, 0}; ///< By the last step that was accepted.
    double inertia_ = 0;      ///< The inertial force is this times M (coasting - x).
    /// Rounding excuses a force only up to this displacement, or a loose part would fly off until any force passed.
    double reach_ = 0;
    Vector x_, prescribed_, predictor_;
    Vector net_; ///< The force at the x last evaluated, on held nodes too.
    Vector applied_, inertial_;
    Vector tangent_at_;
    Vector contact_; ///< Empty when it is alone.
    Vector particle_forces_,
        last_particle_impulses_; ///< The force that gives the body's its impulse in this step, and the last impulse.
    double contact_noise_ = 0, residual_ = 0;
    double node_stiffness_, node_mass_; ///< Typical ones.
    /// A stiffness that is only in the tangent. It gives a loose body a step of finite length toward what will hold it.
    double stabilisation_ = 0;
    double regularisation_ = 0;
    ElementSummary summary_;

    bool accepted_ = false;             ///< Whether the last search was.
    bool first_static_tangent_ = false; ///< Whether the next tangent is the first of a static search.
    bool on_path_ = false;              ///< Whether the last tangent was taken on the way to the present x.
};

} // namespace pl::fem
