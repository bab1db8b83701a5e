// The outer faces of a volume mesh, and the edges where they meet.
#pragma once

#include "geometry/element_face.h"
#include "geometry/tet_topology.h"

namespace pl {

using FaceNodes = std::array<Index, 6>; ///< As ElementFace::nodes gives them.

FaceVectors positions_of(const Tetrahedra& mesh, const FaceNodes& face);
double area_of(const Tetrahedra& mesh, const FaceNodes& face, const FaceWeights& weights = whole_face);

/// Side k of a face runs from its corner k to the next.
struct FaceSide {
    Index face;
    int side;
};

struct SurfaceEdge {
    /// A surface that bends by more than this many degrees at an edge was drawn with a corner there.
    static constexpr double sharp_degrees = 35;

    FaceSide one, other;
    double degrees; ///< How far the surface bends: positive over a ridge, and negative in a re-entrant corner.

    bool is_sharp() const { return abs(degrees) > sharp_degrees; }
};

struct OuterSurface {
    OuterSurface(const Tetrahedra& mesh, std::span<const ElementFace> all_faces);
    /// Of triangles over the nodes of a linear mesh.
    OuterSurface(const Tetrahedra& mesh, std::span<const Triangle> triangles);

    /// Its two ends and, in a quadratic mesh, its middle.
    std::array<Index, 3> nodes_of(const FaceSide& side) const {
        const FaceNodes& face = faces[side.face];
        return {face[side.side], face[(side.side + 1) % 3], face[3 + side.side]};
    }

    std::vector<FaceNodes> faces;
    std::vector<SurfaceEdge> edges;

private:
    void find_edges(const Tetrahedra& mesh);
};

} // namespace pl
