// Chooses the preconditioner for K + inertia M, and when to update it.
#pragma once

#include "fem/implicit/factor.h"
#include "fem/implicit/v_cycle.h"

namespace pl::fem {

/// It starts with a multigrid V-cycle, which is slow for flat elements in thin walls and for nearly incompressible
/// ones. Once a solve has taken as long as a sparse factorisation would, it switches to that.
class Preconditioner {
public:
    explicit Preconditioner(Body& body);

    /// Called after each new tangent. `drift` is the largest change of strain since the previous one.
    void follow(const Vector& displacement, double inertia, double drift);
    void mark_stale() { drift_ = HUGE_VAL; }
    void apply(const Vector& b, Vector& x);

    // See dynamics::Problem.
    int max_linear_iterations() const { return max_linear_iterations_; }
    bool improve_preconditioner(const Vector& displacement);

    /// The approximate cost of an update, in linear iterations.
    double cost() const { return cost_; }
    void drop_caches();
    void serialize(const Archive& archive);

private:
    void update(const Vector& displacement);
    void adopt(FactorPlan plan);

    Body* body_;
    VCycle cycle_;
    std::optional<FactorPlan> plan_;
    std::optional<Factor> factor_;
    int max_linear_iterations_;
    int uses_ = 0; ///< Since the last tangent.
    double cost_ = 10, allowed_drift_;
    double drift_ = HUGE_VAL, inertia_ = 0; ///< The change of strain since the last update, and the inertia then.
};

} // namespace pl::fem
