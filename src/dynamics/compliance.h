// The inverse of a subsystem's own tangent, with which a term can solve for its forces directly. It is in host memory.
#pragma once

#include "linalg/partial_inverse.h"

namespace pl::dynamics {

/// The subsystem's points are its unknowns, and its tangent couples no two bodies.
class Compliance {
public:
    /// The compliance among some of a body's points, which it numbers from `first_point`.
    struct OfBody {
        Index first_point;
        const linalg::PartialInverse* matrix;
    };

    virtual ~Compliance() = default;

    /// Makes it that of the x last evaluated, or of one that is near enough. It is positive definite.
    virtual void follow() = 0;
    /// Replaces forces on the points by their displacements.
    virtual void displace(std::span<Vec3> forces) = 0;
    /// For each body, a matrix that includes these points, which are ascending. It is empty if they are too many.
    virtual std::vector<OfBody> among(std::span<const Index> points) = 0;
};

} // namespace pl::dynamics
