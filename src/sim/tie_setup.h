// Finds what a scene's ties bond, and what `contact.stick` bonds at the start.
#pragma once

#include "constraints/mortar.h"
#include "constraints/ties.h"
#include "sim/rigid_setup.h"
#include "sim/solid_setup.h"

namespace pl {

/// A solid's faces, bonded to a body. The rows have the nodes of meshes, or the points of a rigid body.
struct PlannedTie {
    std::size_t solid = 0;
    BodyId main{};
    std::vector<constraints::MortarRow> rows{};
    std::vector<double> stiffnesses{}, masses{}; ///< For each row.
    std::vector<Index> nodes{};                  ///< Of the solid's faces that are bonded, ascending.
    /// The scene's tie. If there is none, the force counts as that of contact.
    std::optional<std::size_t> tie{};
};

/// Throws InputError for a solid whose mesh file has a tie that could not be read.
void require_readable_ties(const Scene& scene);

/// Ties that have particles on one side are left out. It frees the solids that the ties hold of being floating. Throws
/// InputError.
std::vector<PlannedTie> plan_ties(const Scene& scene, SolidPlan& solids, const RigidPlan& rigid);

/// point_of(body, node) is the system's number for a node of a row.
constraints::TieSetup tie_setup_of(std::span<const PlannedTie> ties, const Scene& scene, const SolidPlan& solids,
                                   FunctionRef<Index(BodyId, Index)> point_of);

} // namespace pl
