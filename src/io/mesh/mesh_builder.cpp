#include "io/mesh/mesh_builder.h"

#include "pliant/error.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace pl {
namespace {

bool is_surface(CellShape shape) {
    return shape == CellShape::triangle || shape == CellShape::quadrilateral || shape == CellShape::polygon;
}

/// Some formats give the number of nodes apart from the type.
CellShape shape_with(CellShape shape, std::size_t nodes) {
    if (shape == CellShape::line && nodes < 2) {
        return CellShape::point;
    }
    if (is_surface(shape) && nodes <= 3) {
        return nodes == 3 ? CellShape::triangle : CellShape::lumped;
    }
    return shape;
}

} // namespace

Index MeshBuilder::add_node(const Vec3& position) {
    if (!(length(position) < 1e30)) {
        throw InputError("", "a node's coordinates must be finite and below 1e30; correct them");
    }
    mesh_.nodes.push_back(position);
    return static_cast<Index>(mesh_.nodes.size() - 1);
}

Cell MeshBuilder::add_cell(CellShape shape, std::span<const Index> nodes) {
    require_usable({shape, nodes.size()});
    if (shape != CellShape::tetrahedron) {
        others_.items.insert(others_.items.end(), nodes.begin(), nodes.end());
        others_.close();
        shapes_.push_back(shape_with(shape, nodes.size()));
        reported_.push_back(false);
        return {shapes_.back(), others_.size() - 1};
    }
    if (mesh_.elements.empty()) {
        mesh_.order = nodes.size() == 4 ? 1 : 2;
    } else if (nodes.size() != mesh_.nodes_per_element()) {
        throw InputError("", "the mesh has both linear and quadratic tetrahedra; give them all one order");
    }
    if (std::ranges::any_of(nodes, [&](Index node) { return std::ranges::count(nodes, node) > 1; })) {
        throw InputError("", "a tetrahedron uses a node twice; correct it, or mesh the part again");
    }
    mesh_.elements.insert(mesh_.elements.end(), nodes.begin(), nodes.end());
    return {shape, static_cast<Index>(mesh_.size() - 1)};
}

std::span<const Index> MeshBuilder::nodes_of(Cell cell) const {
    return cell.shape == CellShape::tetrahedron ? mesh_.element(cell.index) : others_[cell.index];
}

/// A quadrilateral is split along the diagonal that the tetrahedra have. A polygon gives one triangle that has no area,
/// which its set then reports as a face that is not on the solid.
std::vector<Triangle> MeshBuilder::triangles_of(const SolidIndex& solid, Cell cell) const {
    const std::span<const Index> n = nodes_of(cell);
    if (cell.shape == CellShape::triangle) {
        return {{n[0], n[1], n[2]}};
    }
    if (cell.shape == CellShape::polygon && n.size() > 4) {
        return {{n[0], n[0], n[0]}};
    }
    if (solid.joins({n[0], n[1], n[2]}) && solid.joins({n[0], n[2], n[3]})) {
        return {{n[0], n[1], n[2]}, {n[0], n[2], n[3]}};
    }
    return {{n[0], n[1], n[3]}, {n[1], n[2], n[3]}};
}

bool MeshBuilder::lies_on(const SolidIndex& solid, Cell cell) const {
    if (cell.shape == CellShape::line) {
        return solid.joins({nodes_of(cell)[0], nodes_of(cell)[1]});
    }
    return is_surface(cell.shape) && std::ranges::all_of(triangles_of(solid, cell), [&](const Triangle& t) {
               return t[0] != t[1] && solid.joins({t[0], t[1], t[2]});
           });
}

void MeshBuilder::add_to(MeshSet& set, Cell cell) {
    const std::span<const Index> nodes = nodes_of(cell);
    if (cell.shape == CellShape::tetrahedron) {
        set.elements.push_back(cell.index);
    } else if (is_surface(cell.shape)) {
        set.faces.push_back(cell.shape == CellShape::triangle ? Triangle{nodes[0], nodes[1], nodes[2]}
                                                              : Triangle{unsplit_face, cell.index});
        mark_reported(cell); // Mesh's constructor names the sets that have faces off the solid.
    } else if (cell.shape != CellShape::lumped) {
        set.nodes.insert(set.nodes.end(), nodes.begin(), nodes.end());
    }
}

void MeshBuilder::add_to_group(std::int64_t number, Cell cell) {
    if (cell.shape == CellShape::tetrahedron) {
        add_to(groups_[{3, number}], cell);
    } else if (number != 0 && cell.shape != CellShape::lumped) {
        add_to(groups_[{is_surface(cell.shape) ? 2 : static_cast<int>(cell.shape), number}], cell);
    }
}

void MeshBuilder::add_node_to_group(std::int64_t number, Index node) {
    if (number != 0) {
        groups_[{0, number}].nodes.push_back(node);
    }
}

void MeshBuilder::name_group(std::int64_t dimension, std::int64_t number, std::string_view name) {
    names_[{dimension, number}] = name;
}

void MeshBuilder::add_groups_as_sets() {
    if (const auto zero = groups_.find({3, 0}); zero != groups_.end() && zero->second.elements.size() == mesh_.size()) {
        groups_.erase(zero);
    }
    constexpr std::array kinds{"point", "line", "surface", "volume"};
    for (auto& [key, set] : groups_) {
        const std::string& name = names_[key];
        set.name = name.empty() ? fmt::format("{}_{}", kinds[key.first], key.second) : name;
        add_set(std::move(set));
    }
}

void MeshBuilder::split_faces_of_sets(const SolidIndex& solid) {
    for (MeshSet& set : mesh_.sets) {
        for (const Triangle& face : std::exchange(set.faces, {})) {
            if (face[0] == unsplit_face) {
                std::ranges::copy(triangles_of(solid, {shapes_[face[1]], face[1]}), std::back_inserter(set.faces));
            } else {
                set.faces.push_back(face);
            }
        }
    }
}

void MeshBuilder::warn_of_unused_cells(const SolidIndex& solid) {
    std::map<CellShape, std::size_t> counts;
    for (Index other = 0; other < others_.size(); ++other) {
        const CellShape shape = shapes_[other];
        if (!reported_[other] && (shape == CellShape::line || is_surface(shape)) && !lies_on(solid, {shape, other})) {
            ++counts[shape];
        }
    }
    std::vector<std::string> kinds;
    for (const auto& [shape, count] : counts) {
        const char* name = shape == CellShape::line            ? "line"
                           : shape == CellShape::triangle      ? "triangle"
                           : shape == CellShape::quadrilateral ? "quadrilateral"
                                                               : "polygon";
        kinds.push_back(fmt::format("{} {}{}", count, name, count == 1 ? "" : "s"));
    }
    if (!kinds.empty()) {
        warn(fmt::format("elements that are not on the tetrahedra are left out: {}; if they are shells or beams, mesh "
                         "them as solids",
                         fmt::join(kinds, ", ")));
    }
}

Mesh MeshBuilder::finish(const NodeOrder& order) && {
    if (mesh_.elements.empty() && others_.size() == 0) {
        throw InputError("", "the file has no elements, or is cut short; mesh the volume, and export it again");
    }
    if (mesh_.elements.empty()) { // Gmsh writes most of these formats.
        throw InputError("",
                         "the file has surface or line elements, but no tetrahedra; mesh the volume. In Gmsh, define a "
                         "Physical Volume too: once there is a physical group, it saves only what is in one");
    }
    for (std::size_t e = 0; mesh_.order == 2 && e < mesh_.size(); ++e) {
        std::array<Index, 10> nodes{};
        std::ranges::transform(order, nodes.begin(), [&](std::size_t from) { return mesh_.element(e)[from]; });
        std::ranges::copy(nodes, &mesh_.elements[10 * e]);
    }
    add_groups_as_sets();
    if (others_.size() > 0) {
        const SolidIndex solid(mesh_);
        split_faces_of_sets(solid);
        warn_of_unused_cells(solid);
    }
    return Mesh(std::move(mesh_));
}

} // namespace pl
