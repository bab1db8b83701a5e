#pragma once

#include "fem/body.h"
#include "linalg/multigrid.h"
#include "linalg/smoother.h"

#include <optional>

namespace pl::fem {

/// A multigrid V-cycle for K + inertia M. Quadratic elements are smoothed, and their coarse level is the linear
/// elements with the same corners. Those are assembled, and passed to algebraic multigrid.
class VCycle {
public:
    explicit VCycle(Body& body);

    /// For the elements' present tangent, which was taken at this displacement.
    void update(const Vector& displacement, double inertia);
    void apply(const Vector& b, Vector& x);

    void serialize(const Archive& archive);

private:
    /// The body's corner nodes, and how the midside nodes are interpolated from them.
    struct Corners;
    VCycle(Body& body, Corners corners);

    /// Gives the product with x to the step.
    void multiply(const Vec3* x, const linalg::CycleStep& step);

    Body* body_;
    double inertia_ = 0;
    Buffer<AxisBits> constrained_, corners_constrained_;
    DeviceLists midsides_; ///< The midside nodes next to each corner.
    Buffer<std::array<Index, 2>> ends_;
    linalg::Multigrid linear_;
    std::optional<linalg::Smoother> quadratic_;
    Vector corner_b_, corner_x_;
};

} // namespace pl::fem
