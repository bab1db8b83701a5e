#include "fem/implicit/body_compliance.h"

namespace pl::fem {

namespace {

// Beyond these, multigrid is as fast. Both are for each node of each element.
constexpr double most_factor_flops = 4e4, most_entries_solved = 2.5e4;

} // namespace

std::unique_ptr<BodyCompliance> BodyCompliance::if_cheap(Body& body) {
    constexpr Index most_nodes = 20000;
    if (body.nodes.count > most_nodes || body.scratch->executor().on_gpu()) {
        return nullptr;
    }
    FactorPlan plan(body);
    const bool is_cheap = plan.order.flops <= most_factor_flops * static_cast<double>(plan.elements.items.size());
    return is_cheap ? std::make_unique<BodyCompliance>(body, std::move(plan)) : nullptr;
}

BodyCompliance::BodyCompliance(Body& body, FactorPlan plan)
    : body_(&body),
      most_nodes_(most_entries_solved * static_cast<double>(plan.elements.items.size()) / plan.order.entries),
      factor_(body, std::move(plan)), inverse_(factor_.frontal()) {}

/// After a turn or a strain, an old tangent mistakes a soft mode for a stiff one. The error that this gives to a Newton
/// step grows as the root of their ratio.
bool BodyCompliance::is_stale(double inertia, double stiffness, double contraction) const {
    if (abs(inertia - inertia_) > 0.01 * inertia || regularisation_ > 0) {
        return true;
    }
    const double error = body_->small_strain ? 0 : body_->elements.drift() * sqrt(1 + stiffness);
    return !(error <= (contraction > 0.5 ? 0.15 : 0.5));
}

void BodyCompliance::update(const Vector& displacement, double inertia, bool predict_stress) {
    constexpr double least = 1.0 / 16, most = 4;
    regularisation_ = inertia_ > 0 && regularisation_ > least ? regularisation_ / 2 : 0;
    inertia_ = inertia;
    for (;; regularisation_ = max(4 * regularisation_, 2 * least)) {
        body_->elements.linearise(predict_stress && regularisation_ == 0, regularisation_);
        factor_.update(displacement, inertia);
        if (factor_.frontal().is_definite() || regularisation_ >= most) {
            break;
        }
    }
    inverse_.clear();
}

const linalg::PartialInverse* BodyCompliance::among(std::span<const Index> nodes) {
    if (static_cast<double>(nodes.size()) > most_nodes_) {
        return nullptr;
    }
    inverse_.include(nodes);
    return &inverse_;
}

} // namespace pl::fem
