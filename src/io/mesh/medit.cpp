// Medit's .mesh, as text. The reference that ends each item is its group; other sections are skipped.
#include "base/text.h"
#include "geometry/tetrahedron.h"
#include "io/mesh/mesh_builder.h"
#include "io/mesh/number_reader.h"
#include "io/mesh/numbering.h"
#include "io/mesh/volume_formats.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace pl {
namespace {

std::optional<CellType> cell_type(const std::string& keyword) {
    using enum CellShape;
    static const std::map<std::string, CellType> types{{"edges", {line, 2}},
                                                       {"edgesp2", {line, 3}},
                                                       {"triangles", {triangle, 3}},
                                                       {"trianglesp2", {triangle, 6}},
                                                       {"quadrilaterals", {quadrilateral, 4}},
                                                       {"quadrilateralsq2", {quadrilateral, 9}},
                                                       {"tetrahedra", {tetrahedron, 4}},
                                                       {"tetrahedrap2", {tetrahedron, 10}},
                                                       {"tetrahedrap3", {tetrahedron, 20}},
                                                       {"tetrahedrap4", {tetrahedron, 35}}};
    if (const auto found = types.find(keyword); found != types.end()) {
        return found->second;
    }
    // These have a keyword for each order, and older spellings.
    for (const auto& [stem, shape] : {std::pair{"hexa", hexahedron},
                                      {"prism", wedge},
                                      {"penta", wedge},
                                      {"pyramid", pyramid},
                                      {"polyhedr", polyhedron}}) {
        if (keyword.starts_with(stem) && !keyword.ends_with("ordering")) {
            return CellType{shape};
        }
    }
    return std::nullopt;
}

/// Whether a section that is skipped cannot change a result: marks for a remesher, normals, a solution, and the like.
bool is_annotation(const std::string& keyword) {
    constexpr std::array stems{"version", "identifier", "required", "corner",    "ridge",       "normal",  "tangent",
                               "geometr", "ordering",   "solat",    "subdomain", "boundingbox", "parallel"};
    return std::ranges::any_of(stems, [&](const char* stem) { return keyword.find(stem) != std::string::npos; });
}

class MeditReader {
public:
    explicit MeditReader(std::string_view bytes) : in_(bytes, '#') {}

    Mesh read() && {
        std::string_view word = in_.word_anywhere();
        for (; !is_keyword(word, "meshversionformatted"); word = in_.word_anywhere()) {
            if (word.empty()) {
                throw InputError(
                    "", "there is no MeshVersionFormatted, so this is not a Medit text file; export it as one");
            }
        }
        for (bool was_read = false; !word.empty() && !is_keyword(word, "end"); word = in_.word_anywhere()) {
            if (!to_real(word)) {
                with_position(in_, [&] { was_read = read_section(lower_case(word)); });
            } else if (was_read) {
                in_.fail("the section holds more than its count promises; correct the count");
            }
        }
        if (!skipped_.empty()) {
            mesh_.warn(fmt::format("sections that pliant does not know are skipped: {}; correct any that is misspelt",
                                   fmt::join(skipped_, ", ")));
        }
        return std::move(mesh_).finish(order_);
    }

private:
    /// Returns false for a section that is skipped.
    bool read_section(const std::string& keyword) {
        if (keyword == "dimension") {
            if (in_.next_count() != 3) {
                in_.fail("the mesh must have Dimension 3; mesh a volume, and save that");
            }
        } else if (keyword == "vertices") {
            read_vertices();
        } else if (keyword == "tetrahedrap2ordering") {
            read_order();
        } else if (const std::optional<CellType> type = cell_type(keyword)) {
            read_cells(*type);
        } else {
            note_skipped(keyword);
            return false;
        }
        return true;
    }

    void note_skipped(const std::string& keyword) {
        constexpr std::size_t most_listed = 100;
        if (to_integer(NumberReader(in_).word_anywhere()) > 0 && !is_annotation(keyword) &&
            skipped_.size() < most_listed) {
            skipped_.push_back(fmt::format("{} (line {})", quote(keyword), in_.line_number()));
        }
    }

    void read_vertices() {
        for (std::int64_t left = in_.next_count(); left > 0; --left) {
            const Index node = mesh_.add_node(in_.next_point());
            nodes_.add(node + 1, node);
            mesh_.add_node_to_group(in_.next_integer("a reference"), node);
        }
    }

    void read_cells(CellType type) {
        std::vector<Index> nodes(type.nodes);
        for (std::int64_t left = in_.next_count(); left > 0; --left) {
            require_usable(type);
            std::ranges::generate(nodes, [&] { return nodes_.at(in_.next_integer("a node number")); });
            mesh_.add_to_group(in_.next_integer("a reference"), mesh_.add_cell(type.shape, nodes));
        }
    }

    /// Each node has a row of weights, one for each corner, that add up to 2.
    void read_order() {
        order_.fill(order_.size());
        const bool complete = in_.next_count() == 10;
        for (std::size_t node = 0; complete && node < order_.size(); ++node) {
            std::vector<int> ends;
            for (int corner = 0; corner < 4; ++corner) {
                ends.insert(ends.end(), std::min<std::int64_t>(in_.next_count(), 3), corner);
            }
            if (ends.size() == 2) {
                order_[node_between(ends[0], ends[1])] = node;
            }
        }
        if (!std::ranges::is_permutation(order_, vtk_node_order)) {
            in_.fail("TetrahedraP2Ordering must list each of the ten nodes once; correct it");
        }
    }

    NumberReader in_;
    MeshBuilder mesh_;
    Numbering nodes_{"node"};
    std::vector<std::string> skipped_;
    NodeOrder order_ = vtk_node_order; ///< Gmsh writes this one, and does not say so.
};

} // namespace

Mesh parse_medit(std::string_view bytes) {
    return MeditReader(bytes).read();
}

} // namespace pl
