// The outside of a solid, as a mesh of flat triangles whose vertices are its nodes. A quadratic face makes four.
#pragma once

#include "fem/setup.h"
#include "geometry/tet_topology.h"

namespace pl::coupling {

struct SurfaceMesh {
    SurfaceMesh(const fem::BodySetup& body, std::span<const ElementFace> faces);

    // In these, `points` are where the mesh's nodes are.
    std::vector<double> areas_at(std::span<const Vec3> points) const;
    /// Outward, and of unit length.
    std::vector<Vec3> normals(std::span<const Vec3> points) const;
    /// From the normal force on each vertex to the pressure at each of the mesh's nodes.
    std::vector<double> pressures(std::span<const Vec3> normal_forces, std::span<const Vec3> points, int order) const;

    /// For each vertex, the mass that is nearer to it than to any other, counted in steps from element to element.
    std::vector<double> tributary_masses(const fem::BodySetup& body) const;

    std::vector<Index> nodes; ///< The mesh's, of each vertex.
    std::vector<Triangle> triangles;
    std::vector<double> areas;    ///< Each vertex's share, at rest.
    std::vector<Index> materials; ///< Of an element at each vertex.

private:
    std::vector<bool> loaded_vertices(std::span<const Vec3> normal_forces) const;
};

} // namespace pl::coupling
