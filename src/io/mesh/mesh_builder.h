#pragma once

#include "base/lists.h"
#include "io/mesh/cell_types.h"
#include "io/mesh/solid_index.h"
#include "pliant/mesh.h"

#include <map>

namespace pl {

/// An element of any shape that a MeshBuilder has taken.
struct Cell {
    CellShape shape;
    Index index; ///< Among the tetrahedra, or else among the others.
};

/// For each node of a quadratic element in VTK's order, where a format lists it.
using NodeOrder = std::array<std::size_t, 10>;
inline constexpr NodeOrder vtk_node_order{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

/// Gathers a file's nodes, elements and groups. Its InputErrors have no place, which the reader adds with
/// `with_position`.
class MeshBuilder {
public:
    /// Until `finish` splits it into triangles, a quadrilateral or polygon is in a set's faces as this mark and its
    /// index.
    static constexpr Index unsplit_face = max_items;

    Index add_node(const Vec3& position);
    Cell add_cell(CellShape shape, std::span<const Index> nodes);
    std::span<const Index> nodes_of(Cell cell) const;

    /// Whether a line is along an edge of a tetrahedron, or a surface element covers faces of tetrahedra.
    bool lies_on(const SolidIndex& solid, Cell cell) const;

    /// `finish` warns of the lines and surface elements that are not on the solid, except those passed to this.
    void mark_reported(Cell cell) { reported_[cell.index] = true; }
    void warn(std::string warning) { mesh_.warnings.push_back(std::move(warning)); }

    /// A tetrahedron is added to a set's elements, a surface element to its faces, and a point or a line to its nodes.
    void add_to(MeshSet& set, Cell cell);
    void add_set(MeshSet set) { mesh_.sets.push_back(std::move(set)); }
    void add_tie(MeshTie tie) { mesh_.ties.push_back(std::move(tie)); }
    /// It keeps the first.
    void note_tie_error(const std::string& error) {
        mesh_.tie_error = mesh_.tie_error.empty() ? error : mesh_.tie_error;
    }

    /// Groups are numbered apart in each dimension. Zero means none, unless other tetrahedra are in other groups.
    void add_to_group(std::int64_t number, Cell cell);
    void add_node_to_group(std::int64_t number, Index node);
    /// Without this, a group gets a name such as "surface_7".
    void name_group(std::int64_t dimension, std::int64_t number, std::string_view name);

    /// As the file has them so far.
    const Tetrahedra& tetrahedra() const { return mesh_; }

    Mesh finish(const NodeOrder& order = vtk_node_order) &&;

private:
    using GroupKey = std::pair<std::int64_t, std::int64_t>; ///< The dimension and the number.

    std::vector<Triangle> triangles_of(const SolidIndex& solid, Cell cell) const;
    void add_groups_as_sets();
    void split_faces_of_sets(const SolidIndex& solid);
    void warn_of_unused_cells(const SolidIndex& solid);

    Tetrahedra mesh_;
    Lists others_;                  ///< The nodes of the cells that are not tetrahedra,
    std::vector<CellShape> shapes_; ///< their shapes,
    std::vector<bool> reported_;    ///< and whether another warning covers them.
    std::map<GroupKey, MeshSet> groups_;
    std::map<GroupKey, std::string> names_;
};

} // namespace pl
