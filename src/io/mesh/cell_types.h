// The element types of each format. An unknown type may fill a volume, so it throws an InputError and is never dropped.
#pragma once

#include <cstdint>
#include <string_view>

namespace pl {

/// The values of the first three are their dimensions.
enum class CellShape : std::uint8_t {
    point,
    line,
    triangle,
    quadrilateral,
    polygon, ///< Any other surface element, such as a strip of triangles.
    lumped,  ///< A point mass, a spring or an empty cell, whose nodes are not read.
    tetrahedron,
    hexahedron,
    wedge,
    pyramid,
    polyhedron,
};

struct CellType {
    CellShape shape = CellShape::lumped;
    std::size_t nodes = 0; ///< Zero if the type does not say.
};

/// Throws an InputError that names the type if it fills a volume and is not a tetrahedron of 4 or 10 nodes.
void require_usable(CellType type);

CellType gmsh_cell_type(std::int64_t code);
CellType vtk_cell_type(std::int64_t code);
CellType abaqus_cell_type(std::string_view name);

} // namespace pl
