// Chooses how K + inertia M is preconditioned, and when that is brought up to date.
#pragma once

#include "fem/factor.h"
#include "fem/v_cycle.h"

namespace pl::fem {

/// It starts with a multigrid cycle. Flat elements in thin walls, and nearly incompressible ones, defeat that. Once a
/// solve has taken as long as a factor would, it changes to the factor.
class Preconditioner {
public:
    explicit Preconditioner(Body& body);

    /// After each new tangent. `drift` is the greatest change of strain since the last.
    void follow(const Vector& displacement, double inertia, double drift);
    void mark_stale() { drift_ = HUGE_VAL; }
    void apply(const Vector& b, Vector& x);

    // See solve::Problem.
    int max_linear_iterations() const { return max_linear_iterations_; }
    bool improve_preconditioner(const Vector& displacement);

    /// About how many iterations an update takes as long as.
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
    double drift_ = HUGE_VAL, inertia_ = 0; ///< How stale it is.
};

} // namespace pl::fem
