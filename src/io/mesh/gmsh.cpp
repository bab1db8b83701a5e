// Gmsh's MSH 1, 2 and 4.1, as text or binary. Physical groups become sets; results and other sections are skipped.
#include "base/text.h"
#include "io/mesh/expansion_limit.h"
#include "io/mesh/mesh_builder.h"
#include "io/mesh/number_reader.h"
#include "io/mesh/numbering.h"
#include "io/mesh/volume_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pl {
namespace {

constexpr NodeOrder gmsh_node_order{0, 1, 2, 3, 4, 5, 6, 7, 9, 8};

class GmshReader {
public:
    explicit GmshReader(std::string_view bytes) : in_(bytes) { expansion_.raise_for(bytes.size()); }

    Mesh read() && {
        with_position(in_, [&] {
            while (in_.next_line()) {
                if (const std::string_view word = in_.word(); word.starts_with('$')) {
                    read_section(word.substr(1));
                }
            }
        });
        if (version_ == 0) { // Unless it is told otherwise, meshio takes .msh to mean Ansys's format.
            throw InputError("", "there is no $MeshFormat, so this is not a Gmsh file; export it from Gmsh as MSH 4.1, "
                                 "or from meshio with file_format=\"gmsh\"");
        }
        // Once there is a physical group, Gmsh saves only the volumes that are in one.
        const auto is_expected = [&](const auto& volume) { return volume.second || !has_grouped_volume_; };
        if (const auto missing = std::ranges::count_if(empty_volumes_, is_expected); missing > 0) {
            mesh_.warn(fmt::format("the file is one of several partitions, and lacks the elements of {} volume{}; save "
                                   "the mesh in one file (Mesh.PartitionSplitMeshFiles = 0)",
                                   missing, missing == 1 ? "" : "s"));
        }
        return std::move(mesh_).finish(gmsh_node_order);
    }

private:
    void read_section(std::string_view title) {
        const std::string name = lower_case(title), end = "$end" + name;
        if (name == "meshformat") {
            read_format();
        } else if (version_ < 2 && (name == "nod" || name == "noe")) {
            version_ = 1;
            read_node_list(false);
        } else if (version_ == 1 && name == "elm") {
            read_version1_elements();
        } else if (name == "physicalnames") {
            read_names();
        } else if (version_ == 2 && (name == "nodes" || name == "parametricnodes")) {
            read_node_list(name != "nodes");
        } else if (version_ == 2 && name == "elements") {
            read_element_list();
        } else if (version_ == 4 && (name == "entities" || name == "partitionedentities")) {
            read_entities(name != "entities");
        } else if (version_ == 4 && (name == "nodes" || name == "elements")) {
            read_blocks(name == "nodes" ? &GmshReader::read_node_block : &GmshReader::read_element_block);
        } else {
            skip_section(title, end);
            return;
        }
        if (const std::string_view word = in_.word_anywhere(); !is_keyword(word, end)) {
            in_.fail(fmt::format(
                "expected $End{}, found {}; the file is cut short or a count above is wrong, so export it again", title,
                quote(word)));
        }
    }

    void skip_section(std::string_view title, const std::string& end) {
        if (in_.binary()) { // fTetWild and libigl put no line break between binary data and the end mark.
            const std::size_t mark = in_.rest().find("$End" + std::string(title));
            in_.resume_at(in_.rest().substr(mark == std::string_view::npos ? 0 : mark));
        }
        while (!is_keyword(in_.word(), end)) {
            if (!in_.next_line()) {
                in_.fail(fmt::format("section {} does not end; the file seems to be cut short, so export it again",
                                     quote(title)));
            }
        }
    }

    void read_format() {
        const double version = in_.finite(in_.word_anywhere(), "a version");
        if (version != 4.1 && !(version >= 2 && version < 3)) {
            in_.fail(fmt::format("MSH version {} cannot be read; export it as version 4.1 or 2.2", version));
        }
        version_ = static_cast<int>(version);
        const bool binary = in_.count_in_heading() != 0;
        const std::int64_t data_size = in_.count_in_heading(); // Of a real in version 2, and of a count in version 4.
        size_type_ = data_size == 8 && version_ == 4 ? Scalar::u64 : Scalar::u32;
        real_type_ = data_size == 4 && version_ == 2 ? Scalar::f32 : Scalar::f64;
        if (binary) { // The number 1 follows, to show the byte order.
            in_.set_binary(in_.rest().starts_with('\1') ? std::endian::little : std::endian::big);
            if (in_.next_integer("the number 1") != 1) {
                in_.fail(
                    "the binary data do not start with the number 1; export the file again, and copy it as binary");
            }
        }
    }

    void read_names() {
        for (std::int64_t left = in_.count_in_heading(); left > 0; --left) {
            const std::int64_t first = in_.integer(in_.word_anywhere(), "a dimension");
            const bool any_dimension = NumberReader(in_).word().starts_with('"'); // Version 2.0 gives none.
            const std::int64_t number = any_dimension ? first : in_.integer(in_.word(), "a group's number");
            const std::string_view name = in_.words();
            const bool quoted = name.size() > 1 && name.starts_with('"');
            for (int dimension = 0; dimension < 4; ++dimension) {
                if (any_dimension || dimension == first) {
                    mesh_.name_group(dimension, number, quoted ? name.substr(1, name.find('"', 1) - 1) : name);
                }
            }
        }
    }

    std::int64_t next_number(const char* what) { return in_.next_integer(what, size_type_); }

    /// A minus sign only reverses the members.
    std::int64_t next_group() {
        const std::int64_t number = in_.next_integer("a group's number");
        return std::abs(std::max(number, -INT64_MAX));
    }

    void read_node(std::int64_t number) { nodes_.add(number, mesh_.add_node(in_.next_point(real_type_))); }

    CellType read_type() {
        const CellType type = gmsh_cell_type(in_.next_integer("an element type"));
        require_usable(type);
        return type;
    }

    Cell read_cell(CellType type) {
        cell_nodes_.resize(type.nodes);
        for (Index& node : cell_nodes_) {
            node = nodes_.at(next_number("a node number"));
        }
        in_.end_line();
        return mesh_.add_cell(type.shape, cell_nodes_);
    }

    // Versions 1 and 2 have plain lists, and each element names its group.

    void read_node_list(bool parametric) {
        for (std::int64_t left = in_.count_in_heading(); left > 0; --left) {
            read_node(next_number("a node number"));
            if (parametric) { // Its entity, and its place on that if it is a curve or a surface.
                const std::int64_t dimension = in_.next_count();
                in_.skip(1, Scalar::i32);
                in_.skip(dimension < 3 ? dimension : 0, real_type_);
            }
            in_.end_line();
        }
    }

    void read_version1_elements() {
        for (std::int64_t left = in_.count_in_heading(); left > 0; --left) {
            next_number("an element number");
            const CellType type = read_type();
            const std::int64_t group = next_group();
            next_number("an entity's number");
            if (const std::int64_t count = in_.next_count(); std::cmp_not_equal(count, type.nodes)) {
                in_.fail(fmt::format("an element of this type has {} nodes, not {}; correct it", type.nodes, count));
            }
            mesh_.add_to_group(group, read_cell(type));
        }
    }

    void read_element_list() {
        for (std::int64_t left = in_.count_in_heading(); left > 0;) {
            // Text gives the type after each element's number; binary gives it once, before a run of elements.
            if (!in_.binary()) {
                next_number("an element number");
            }
            const CellType type = read_type();
            const std::int64_t run = in_.binary() ? in_.next_count() : 1, tags = in_.next_count();
            for (std::int64_t i = 0; i < run; ++i, --left) {
                in_.skip(in_.binary() ? 1 : 0, Scalar::i32);
                const std::int64_t group = tags > 0 ? next_group() : 0;
                in_.skip(tags - 1, Scalar::i32);
                mesh_.add_to_group(group, read_cell(type));
            }
        }
    }

    // Version 4 has a block for each entity of the geometry, and it is the entities that name the groups.

    void read_entities(bool partitioned) {
        if (partitioned) {
            in_.skip(1, size_type_);
            in_.skip(2 * in_.next_count(size_type_), Scalar::i32); // Ghost entities.
        }
        std::array<std::int64_t, 4> counts{};
        for (std::int64_t& count : counts) {
            count = in_.next_count(size_type_);
        }
        for (int dimension = 0; dimension < 4; ++dimension) {
            for (std::int64_t i = 0; i < counts[dimension]; ++i) {
                read_entity(dimension, partitioned);
            }
        }
    }

    void read_entity(int dimension, bool partitioned) {
        const std::int64_t entity = in_.next_integer("an entity's number");
        std::vector<std::int64_t>& groups = groups_of_[{dimension, entity}];
        bool is_cut = false; // A cut between partitions lists the groups of the entity that it cuts.
        if (partitioned) {
            is_cut = in_.next_integer("a dimension") != dimension;
            in_.skip(1, Scalar::i32);
            in_.skip(in_.next_count(size_type_), Scalar::i32);
        }
        in_.skip(dimension == 0 ? 3 : 6, Scalar::f64); // Its position or bounds.
        for (std::int64_t left = in_.next_count(size_type_); left > 0; --left) {
            if (const std::int64_t group = next_group(); !is_cut) {
                groups.push_back(group);
            }
        }
        in_.skip(dimension == 0 ? 0 : in_.next_count(size_type_), Scalar::i32); // Its boundary.
        if (partitioned && dimension == 3) {
            empty_volumes_[entity] = !groups.empty();
            has_grouped_volume_ = has_grouped_volume_ || !groups.empty();
        }
    }

    /// `read_block` returns how many items it read.
    void read_blocks(std::int64_t (GmshReader::*read_block)(std::int64_t, std::int64_t)) {
        const std::int64_t blocks = in_.next_count(size_type_), promised = in_.next_count(size_type_);
        in_.skip(2, size_type_); // The least and the greatest number.
        std::int64_t found = 0;
        for (std::int64_t block = 0; block < blocks; ++block) {
            const std::int64_t dimension = in_.next_count(), entity = in_.next_integer("an entity's number");
            found += (this->*read_block)(dimension, entity);
        }
        if (found != promised) {
            in_.fail(
                fmt::format("the section promises {} items, and holds {}; export the file again", promised, found));
        }
    }

    std::int64_t read_node_block(std::int64_t dimension, std::int64_t /*entity*/) {
        const bool parametric = in_.next_count() != 0;
        std::vector<std::int64_t> numbers;
        for (std::int64_t left = in_.next_count(size_type_); left > 0; --left) {
            numbers.push_back(next_number("a node number"));
        }
        for (const std::int64_t number : numbers) {
            read_node(number);
            in_.skip(parametric ? dimension : 0, Scalar::f64);
            in_.end_line();
        }
        return std::ssize(numbers);
    }

    std::int64_t read_element_block(std::int64_t dimension, std::int64_t entity) {
        const std::vector<std::int64_t>& groups = groups_of_[{dimension, entity}];
        const CellType type = read_type();
        const std::int64_t count = in_.next_count(size_type_);
        if (dimension == 3) {
            empty_volumes_.erase(entity);
        }
        for (std::int64_t i = 0; i < count; ++i) {
            next_number("an element number");
            const Cell cell = read_cell(type);
            expansion_.count(groups.size());
            for (const std::int64_t group : groups) {
                mesh_.add_to_group(group, cell);
            }
        }
        return count;
    }

    NumberReader in_;
    int version_ = 0;
    Scalar size_type_ = Scalar::u32, real_type_ = Scalar::f64;
    MeshBuilder mesh_;
    Numbering nodes_{"node"};
    ExpansionLimit expansion_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> groups_of_; ///< By dimension and entity.
    /// The partitioned volumes that have no elements yet, and whether each is in a physical group.
    std::map<std::int64_t, bool> empty_volumes_;
    bool has_grouped_volume_ = false;
    std::vector<Index> cell_nodes_;
};

} // namespace

Mesh parse_gmsh(std::string_view bytes) {
    return GmshReader(bytes).read();
}

} // namespace pl
