// Measures the quality of the ways to fill a cavity.
#pragma once

#include "geometry/meshing/cavity.h"

namespace pl {

/// The least sine of a dihedral angle in the element on `base`, negative if it is inverted. Needles and tiny elements
/// can have good angles and yet shorten the time step, so their quality is reduced.
double element_quality(const Vec3& apex, const Facet& base);

/// The tip of a cone: a node of the cavity, or a new point.
struct Apex {
    Vec3 point;
    Index node = max_items;
    double quality = 1; ///< Of the cone's worst element.
};

class Cones {
public:
    Cones(const WorkingMesh& mesh, const TargetSurface& target, const Cavity& cavity)
        : mesh_(&mesh), target_(&target), cavity_(&cavity) {}

    /// Finds the quality of the cone from `apex`, but gives up once it is below `needed`.
    Apex evaluate(Apex apex, double needed);
    /// The best position near `start` for a new node of this kind.
    Apex best_near(const Vec3& start, NodeKind kind);
    /// Whether the cone's boundary faces have at most this misfit, or no more than those that they replace.
    bool fits(const Apex& apex, double allowed) const;

private:
    const WorkingMesh* mesh_;
    const TargetSurface* target_;
    const Cavity* cavity_;
    /// The two kept faces that last gave the worst element. They are tried first, as they rule out most trials.
    std::size_t worst_ = 0, next_worst_ = 0;
};

} // namespace pl
