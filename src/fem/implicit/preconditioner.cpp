#include "fem/implicit/preconditioner.h"

#include "exec/cpu/processor.h"
#include "material/stress.h"

#include <algorithm>

namespace pl::fem {
namespace {

constexpr int first_iteration_limit = 50, last_iteration_limit = 1000;

/// The change of strain after which a V-cycle is updated. When the body has turned by an angle, a stale cycle
/// overstates the shear stiffness by the angle squared times the bulk modulus.
double allowed_drift(const Numbering& numbering) {
    double least = HUGE_VAL;
    for (const Group& group : numbering.groups) {
        const auto [mu, lambda] = lame_at_rest(group.law);
        if (domain_of(group.law) != detail::Domain::small_strain) {
            least = min(least, 0.1 * sqrt(mu / (lambda + 2 * mu)));
        }
    }
    return min(least, 1e30);
}

} // namespace

Preconditioner::Preconditioner(Body& body)
    : body_(&body), cycle_(body), max_linear_iterations_(first_iteration_limit),
      allowed_drift_(allowed_drift(body.numbering)) {}

void Preconditioner::follow(const Vector& displacement, double inertia, double drift) {
    drift_ += drift;
    // Bodies that need a factor are sensitive to any drift, unless inertia dominates, which few iterations indicate.
    const bool steady = body_->small_strain || (inertia > 0 && std::exchange(uses_, 0) <= 8);
    const bool stale = !(drift_ <= allowed_drift_) || (factor_ && drift_ > 0 && !steady);
    if (stale || max(inertia, inertia_) > 1.5 * min(inertia, inertia_)) {
        inertia_ = inertia;
        update(displacement);
    }
}

void Preconditioner::update(const Vector& displacement) {
    if (factor_) {
        factor_->update(displacement, inertia_);
    } else {
        cycle_.update(displacement, inertia_);
    }
    drift_ = 0;
}

void Preconditioner::apply(const Vector& b, Vector& x) {
    ++uses_;
    if (factor_) {
        factor_->apply(b, x);
    } else {
        cycle_.apply(b, x);
    }
}

bool Preconditioner::improve_preconditioner(const Vector& displacement) {
    if (!plan_) {
        if (max_linear_iterations_ == last_iteration_limit) {
            return false;
        }
        if (plan_.emplace(*body_).bytes() > static_cast<double>(host_memory()) / 3) {
            plan_.reset();
            max_linear_iterations_ = last_iteration_limit;
            return true;
        }
        if (const double cost = plan_->cost_in_cycles(); cost > max_linear_iterations_) {
            max_linear_iterations_ = static_cast<int>(min(cost, double{last_iteration_limit}));
            return true;
        }
    }
    adopt(std::move(*plan_));
    update(displacement);
    return true;
}

void Preconditioner::adopt(FactorPlan plan) {
    plan_.reset();
    cost_ = max(cost_, plan.cost_in_cycles());
    factor_.emplace(*body_, std::move(plan));
    max_linear_iterations_ = last_iteration_limit;
}

void Preconditioner::drop_caches() {
    mark_stale();
    uses_ = 0;
}

void Preconditioner::serialize(const Archive& archive) {
    bool planned = plan_ || factor_, factored = factor_.has_value();
    archive.record("preconditioner", [&](Columns& column) {
        column("max_linear_iterations", max_linear_iterations_);
        column("planned", planned);
        column("factored", factored);
    });
    cycle_.serialize(archive);
    if (archive.reading() && factored) {
        adopt(FactorPlan(*body_));
    } else if (archive.reading() && planned) {
        plan_.emplace(*body_);
    }
}

} // namespace pl::fem
