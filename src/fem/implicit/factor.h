#pragma once

#include "fem/implicit/tile_assembly.h"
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
    Factor(const Factor&) = delete;
    Factor& operator=(const Factor&) = delete;

    /// For the elements' present tangent, which was taken at this displacement.
    void update(const Vector& displacement, double inertia);
    void apply(const Vector& b, Vector& x) const;
    const linalg::FrontalFactor& frontal() const { return factor_; }

private:
    Body* body_;
    std::unique_ptr<Executor> host_; ///< Beside a GPU.
    Buffer<AxisBits> constrained_;
    linalg::BlockMatrix matrix_;
    linalg::FrontalFactor factor_;
    std::optional<TileAssembly> tiles_; ///< On a CPU.
};

} // namespace pl::fem
