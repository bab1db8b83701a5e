#include "io/mesh/vtk_grid.h"

#include "base/text.h"
#include "io/mesh/mesh_builder.h"
#include "io/mesh/number_reader.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

/// The point or cell that is being checked.
struct Item {
    const char* kind;
    std::size_t index = 0;

    [[noreturn]] void fail(const std::string& problem) const {
        throw InputError(fmt::format("{} {}", kind, index), problem);
    }
};

std::size_t within(double value, double least, double most, const char* what) {
    if (!(value >= least && value <= most && whole(value))) {
        throw InputError("", fmt::format("{} must be a whole number from {} to {}, not {}; export the file again", what,
                                         least, most, value));
    }
    return static_cast<std::size_t>(value);
}

Cell add_cell(const VtkGrid& grid, std::size_t cell, MeshBuilder& mesh) {
    const CellType type = vtk_cell_type(static_cast<std::int64_t>(within(grid.types[cell], 0, 255, "its type")));
    const double begin = cell == 0 ? 0 : grid.ends[cell - 1];
    const std::size_t end = within(grid.ends[cell], begin, static_cast<double>(grid.connectivity.size()), "its offset");
    const double last_node = static_cast<double>(mesh.tetrahedra().nodes.size()) - 1;
    std::vector<Index> nodes;
    for (auto i = static_cast<std::size_t>(begin); i < end; ++i) {
        nodes.push_back(static_cast<Index>(within(grid.connectivity[i], 0, last_node, "a point number")));
    }
    if (type.nodes != 0 && type.nodes != nodes.size()) {
        throw InputError("", fmt::format("its type has {} points, but it lists {}; export the file again", type.nodes,
                                         nodes.size()));
    }
    return mesh.add_cell(type.shape, nodes);
}

} // namespace

bool VtkGrid::choose_groups(std::string_view name) {
    // VTK has no standard for this. Names that a person chose to mean a material come before those of a tool's parts.
    constexpr std::array names{"materialid",    "materialids", "matid",           "material", "gmshphysical",
                               "cellentityids", "meditref",    "tetgenref",       "celltags", "attribute",
                               "region",        "regionid",    "group",           "groupid",  "subdomains",
                               "label",         "blockid",     "elementblockids", "objectid", "cellscalars"};
    std::string letters = lower_case(name);
    std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
    const std::size_t rank = std::ranges::find(names, letters) - names.begin();
    const bool better = rank < std::min(rank_of_groups_, names.size());
    rank_of_groups_ = better ? rank : rank_of_groups_;
    return better;
}

Mesh VtkGrid::to_mesh() const {
    const double listed = ends.empty() ? 0 : ends.back();
    if (types.size() != ends.size() || (!groups.empty() && groups.size() != ends.size()) ||
        listed != static_cast<double>(connectivity.size())) {
        throw InputError(
            "cells",
            "their points, types and data differ in number; the file is cut short or damaged, so export it again");
    }
    MeshBuilder mesh;
    Item point{"point"}, cell{"cell"};
    with_position(point, [&] {
        for (std::size_t& p = point.index; p < points.size() / 3; ++p) {
            mesh.add_node({points[3 * p], points[3 * p + 1], points[3 * p + 2]});
        }
    });
    const bool grouped = !groups.empty() && std::ranges::all_of(groups, [](double g) { return whole(g).has_value(); });
    with_position(cell, [&] {
        for (std::size_t& c = cell.index; c < types.size(); ++c) {
            const Cell added = add_cell(*this, c, mesh);
            if (grouped && groups[c] >= 0) { // Gmsh and meshio mark a cell that has no group with -1.
                mesh.add_to_group(static_cast<std::int64_t>(groups[c]), added);
            }
        }
    });
    return std::move(mesh).finish();
}

} // namespace pl
