#pragma once

#include "fem/body.h"
#include "linalg/frontal.h"

namespace pl::fem {

/// The memory and time that a Factor of a body would need, which are cheap to estimate.
struct FactorPlan {
    explicit FactorPlan(Body& body);

    double bytes() const;
    /// The time of an update and a solve with it, over that of an iteration with a VCycle.
    double cost_in_cycles() const;

    Lists elements; ///< The nodes of each.
    linalg::Dissection order;
};

/// K + inertia M, assembled where the body is, and factorised on the host. On a GPU each `apply` copies a vector there
/// and back.
class Factor {
public:
    Factor(Body& body, FactorPlan plan);

    /// For the elements' present tangent, which was taken at this displacement.
    void update(const Vector& displacement, double inertia);
    void apply(const Vector& b, Vector& x) const;

private:
    Body* body_;
    std::unique_ptr<Executor> host_;
    Buffer<AxisBits> constrained_;
    linalg::BlockMatrix matrix_;
    linalg::FrontalFactor factor_;
};

} // namespace pl::fem
