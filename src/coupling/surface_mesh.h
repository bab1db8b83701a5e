// The surface of a solid, as flat triangles whose vertices are its nodes. A quadratic face is split into four.
#pragma once

#include "fem/setup.h"
#include "geometry/tet_topology.h"

namespace pl::coupling {

/// Of each of the mesh's nodes.
std::vector<double> lumped_masses(const fem::BodySetup& body);

struct SurfaceMesh {
    SurfaceMesh(const fem::BodySetup& body, std::span<const ElementFace> faces);

    // In these, `points` are the present positions of the solid's nodes.
    std::vector<double> areas_at(std::span<const Vec3> points) const;
    /// Outward unit normals.
    std::vector<Vec3> normals(std::span<const Vec3> points) const;
    /// Converts the normal force on each vertex to a pressure at each of the solid's nodes.
    std::vector<double> pressures(std::span<const Vec3> normal_forces, std::span<const Vec3> points, int order) const;

    /// For each vertex, the mass that is nearer to it than to any other vertex, with distance counted in elements.
    std::vector<double> tributary_masses(const fem::BodySetup& body, std::span<const double> lumped) const;

    std::vector<Index> nodes; ///< The solid's node for each vertex.
    std::vector<Triangle> triangles;
    std::vector<double> areas;    ///< Each vertex's tributary area at rest.
    std::vector<Index> materials; ///< The material of one element at each vertex.

private:
    std::vector<bool> loaded_vertices(std::span<const Vec3> normal_forces) const;
};

} // namespace pl::coupling
