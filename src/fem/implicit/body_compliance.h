// The inverse of a small body's tangent K + inertia M, without contact. It is kept for as long as the tangent is near.
#pragma once

#include "fem/implicit/factor.h"
#include "linalg/partial_inverse.h"

namespace pl::fem {

class BodyCompliance {
public:
    /// Null if it would cost the body more than it saves.
    static std::unique_ptr<BodyCompliance> if_cheap(Body& body);

    BodyCompliance(Body& body, FactorPlan plan);

    /// Whether it needs an update at the strain last evaluated. `stiffness` is that at a typical node over its inertia,
    /// and `contraction` is the residual over the one before the last Newton step.
    bool is_stale(double inertia, double stiffness, double contraction) const;
    void mark_stale() { inertia_ = 0; }
    /// Takes the elements' tangent, with the least regularisation that makes it definite: see Elements::linearise.
    void update(const Vector& displacement, double inertia, bool predict_stress);

    void displace(std::span<Vec3> forces) const { factor_.frontal().solve(forces); }
    /// Null if a matrix among so many nodes would cost more than it saves.
    const linalg::PartialInverse* among(std::span<const Index> nodes);

private:
    Body* body_;
    double most_nodes_;
    Factor factor_;
    linalg::PartialInverse inverse_;
    double inertia_ = 0, regularisation_ = 0; ///< Of the last update.
};

} // namespace pl::fem
