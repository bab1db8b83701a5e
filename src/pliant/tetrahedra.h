// A volume mesh, as plain data.
#pragma once

#include "pliant/math.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace pl {

using Triangle = std::array<std::uint32_t, 3>;

/// A named part of a mesh. Abaqus lets one name stand for nodes, a surface and elements at once, so all three are here.
/// A material takes the elements. A support or a load takes the nodes and faces or, if there are none, the elements.
struct MeshSet {
    std::string name{};
    std::vector<std::uint32_t> nodes{};
    std::vector<Triangle> faces{}; ///< Each by its three corner nodes, in any order.
    std::vector<std::uint32_t> elements{};
    std::size_t dropped_nodes = 0;  ///< How many of its nodes a Mesh removed because they are in no element.
    bool has_faces_for_tie = false; ///< It listed none, and a Mesh gave it those that its nodes cover, for a tie.
};

/// Bonds two surfaces of one mesh, whose nodes need not match, as Abaqus's *TIE does.
struct MeshTie {
    std::string name{};
    std::string secondary{}, main{}; ///< The names of sets that have faces. The secondary surface follows the main one.
    /// The widest gap that is bonded, before the shape's scale. By default it follows the size of the faces.
    std::optional<double> tolerance{};
};

struct Tetrahedra {
    static constexpr std::size_t max_elements = 50'000'000;

    std::vector<Vec3> nodes{};
    int order = 1; ///< 1 for elements of four nodes, 2 for ten.
    /// The nodes of each element in turn, numbered from 0, in VTK's order: the four corners, then the middles of the
    /// edges 01, 12, 02, 03, 13 and 23.
    std::vector<std::uint32_t> elements{};
    std::vector<MeshSet> sets{};
    /// What the file or the caller gave that was left out and could change a result. A Simulation repeats these.
    std::vector<std::string> warnings{};
    std::vector<MeshTie> ties{};
    /// Why a tie of the file could not be read, if so. A solid cannot be made of such a mesh.
    std::string tie_error{};

    std::size_t nodes_per_element() const { return order == 1 ? 4 : 10; }
    std::size_t size() const { return elements.size() / nodes_per_element(); }
    std::span<const std::uint32_t> element(std::size_t index) const {
        return std::span(elements).subspan(index * nodes_per_element(), nodes_per_element());
    }
};

/// The worst shapes in a mesh.
struct MeshQuality {
    /// Volume against edge length (the mean ratio): 1 for a regular tetrahedron, 0 for a flat one. A curved element is
    /// judged where it is worst, and is negative if it folds over itself.
    double worst = 1;
    std::size_t worst_element = 0;
    double least_dihedral_degrees = 180, greatest_dihedral_degrees = 0;
};

/// The elements must be valid, as those of a Mesh are.
MeshQuality quality_of(const Tetrahedra& mesh);

} // namespace pl
