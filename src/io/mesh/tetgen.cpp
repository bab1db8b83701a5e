// TetGen's .node and .ele, and its .face if there is one. Markers and the region attribute are the groups.
#include "io/mesh/mesh_builder.h"
#include "io/mesh/number_reader.h"
#include "io/mesh/numbering.h"
#include "io/mesh/volume_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pl {
namespace {

namespace fs = std::filesystem;

constexpr NodeOrder tetgen_node_order{0, 1, 2, 3, 6, 7, 9, 5, 8, 4};

/// Each file is a table: a header of a count and some options, then a row for each item that starts with its number.
class Table {
public:
    explicit Table(std::string_view bytes) : text_(bytes, '#') {}

    /// Calls read_row() for each row.
    template <class ReadRow>
    void read(const ReadRow& read_row) {
        next_row();
        const std::int64_t count = integer(0, "a count");
        for (std::size_t column = 1; column < row_.size(); ++column) {
            options_.push_back(std::clamp<std::int64_t>(integer(column, "a count"), 0, max_items));
        }
        for (std::int64_t i = 0; i < count; ++i) {
            next_row();
            integer(0, "a row that the header promises");
            with_position(text_, read_row);
        }
        if (text_.next_line()) {
            text_.fail(fmt::format("the header promises {} rows, and there are more; correct the count", count));
        }
    }

    std::size_t option(std::size_t index, std::size_t otherwise) const {
        return index < options_.size() ? options_[index] : otherwise;
    }
    std::size_t width() const { return row_.size(); }
    std::int64_t integer(std::size_t column, const char* what) const { return text_.integer(word(column), what); }
    double real(std::size_t column, const char* what) const { return text_.real(word(column), what); }

private:
    void next_row() {
        row_.clear();
        for (std::string_view word = text_.word_anywhere(); !word.empty(); word = text_.word()) {
            row_.push_back(word);
        }
    }

    std::string_view word(std::size_t column) const { return column < row_.size() ? row_[column] : ""; }

    TextReader text_;
    std::vector<std::size_t> options_;
    std::vector<std::string_view> row_;
};

class TetgenReader {
public:
    void read_node(const Table& table) {
        if (table.option(0, 3) != 3) {
            throw InputError("", "the nodes must have 3 dimensions; mesh a volume, and save that");
        }
        const auto coordinate = [&](std::size_t column) { return table.real(column, "a coordinate"); };
        const Index node = mesh_.add_node({coordinate(1), coordinate(2), coordinate(3)});
        nodes_.add(table.integer(0, "a node number"), node);
        if (table.option(2, 0) != 0) {
            mesh_.add_node_to_group(table.integer(4 + table.option(1, 0), "a marker"), node);
        }
    }

    void read_element(const Table& table) {
        const std::size_t count = table.option(0, 4), attributes = table.option(1, 0);
        const Cell cell =
            read_cell(table, {count == 3 || count == 6 ? CellShape::triangle : CellShape::tetrahedron, count});
        if (attributes > 0) { // TetGen puts the region after any that its input had.
            const std::optional<std::int64_t> region = whole(table.real(count + attributes, "an attribute"));
            if (!region && !std::exchange(has_fractional_regions_, true)) {
                mesh_.warn("region attributes that are not whole numbers are read as 0; use whole numbers to tell the "
                           "regions apart");
            }
            mesh_.add_to_group(region.value_or(0), cell);
        }
    }

    void read_face(const Table& table) {
        // Only the width tells whether middle nodes come before the marker. Two elements' numbers may come after it.
        const std::size_t count = mesh_.tetrahedra().order == 2 && table.width() >= 8 ? 6 : 3;
        if (table.option(0, 0) != 0) {
            mesh_.add_to_group(table.integer(count + 1, "a marker"), read_cell(table, {CellShape::triangle, count}));
        }
    }

    Mesh finish() && { return std::move(mesh_).finish(tetgen_node_order); }

private:
    Cell read_cell(const Table& table, CellType type) {
        require_usable(type);
        std::vector<Index> nodes;
        for (std::size_t n = 1; n <= type.nodes; ++n) {
            nodes.push_back(nodes_.at(table.integer(n, "a node number")));
        }
        return mesh_.add_cell(type.shape, nodes);
    }

    MeshBuilder mesh_;
    Numbering nodes_{"node"};
    bool has_fractional_regions_ = false;
};

/// The file with this extension, in any letter case if it is the one named, else in lower or upper case.
fs::path companion(const fs::path& file, const char* lower, const char* upper, const FileSource& source) {
    const fs::path upper_name = fs::path(file).replace_extension(upper);
    return is_keyword(file.extension().string(), lower) ? file
           : source.has(upper_name)                     ? upper_name
                                                        : fs::path(file).replace_extension(lower);
}

} // namespace

Mesh read_tetgen(const fs::path& file, const FileSource& source) {
    TetgenReader reader;
    const auto read = [&](const fs::path& part, void (TetgenReader::*read_row)(const Table&)) {
        const std::string bytes = source.read(part);
        try {
            Table table(bytes);
            table.read([&] { (reader.*read_row)(table); });
        } catch (const InputError& error) {
            throw error.in_file(part.string());
        }
    };
    read(companion(file, ".node", ".NODE", source), &TetgenReader::read_node);
    read(companion(file, ".ele", ".ELE", source), &TetgenReader::read_element);
    if (const fs::path faces = companion(file, ".face", ".FACE", source); source.has(faces)) {
        read(faces, &TetgenReader::read_face);
    }
    return std::move(reader).finish();
}

} // namespace pl
