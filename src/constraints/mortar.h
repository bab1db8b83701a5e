// The constraints that bond two meshes which need not match, by the mortar method (Puso 2004).
//
// The jump in displacement must have no integral against any shape function of the secondary surface. The integrals are
// exact, over the polygons in which the faces overlap, so a uniform stress passes from one mesh to the other unchanged.
#pragma once

#include "geometry/outer_surface.h"
#include "pliant/base/function_ref.h"

namespace pl::constraints {

struct MortarSurface {
    std::span<const Vec3> nodes{};
    int order = 1;
    std::vector<FaceNodes> faces{}; ///< They face outward.
    /// For each face of the main surface, four nodes that span the material behind it. They carry its displacement
    /// across any gap to the secondary surface, so that a rigid rotation of both strains nothing.
    std::vector<std::array<Index, 4>> corners{};
    /// Whether those alone give its displacement, as they do for a body that does not deform.
    bool affine = false;
};

struct WeightedNode {
    Index node;
    double weight;
};

/// The weighted sum of the displacements must be zero.
struct MortarRow {
    Index face; ///< One of the secondary faces that it is for.
    double area;
    std::vector<WeightedNode> secondary, main;
};

struct Mortar {
    std::vector<MortarRow> rows;
    std::vector<double> covered; ///< The share of each secondary face that is bonded.
};

/// Faces are bonded where they are within tolerance(size of the secondary face, size of the main one), face each other,
/// and wanted(point of the secondary surface, point of the main one).
Mortar find_mortar(const MortarSurface& secondary, const MortarSurface& main,
                   FunctionRef<double(double, double)> tolerance, FunctionRef<bool(const Vec3&, const Vec3&)> wanted);

} // namespace pl::constraints
