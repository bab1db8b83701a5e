#include "io/series_reader.h"

#include "io/disk.h"
#include "io/mesh/vtu_binary.h"
#include "pliant/error.h"

#include <vtk_pugixml.h>

#include <algorithm>

namespace pl {
namespace {

namespace fs = std::filesystem;

class XmlFile {
public:
    explicit XmlFile(const fs::path& file) : file_(file), text_(read_file(file, UINTMAX_MAX)) {
        require(xml_.load_buffer_inplace(text_.data(), text_.size(), pugi::parse_escapes, pugi::encoding_utf8));
    }

    pugi::xml_node root() const { return xml_.child("VTKFile"); }

    void require(bool sound) const {
        if (!sound) {
            throw InputError("", "it is damaged, or not a result of pliant's; run the scene again", file_.string());
        }
    }

    template <class T>
    std::vector<T> decode(pugi::xml_node array) const {
        std::string bytes;
        try {
            ExpansionLimit expansion;
            bytes = unpack_vtu_array(array.child_value(), true, {.header_type = Scalar::u64}, expansion);
        } catch (const InputError&) {
            require(false);
        }
        require(bytes.size() % sizeof(T) == 0);
        std::vector<T> items(bytes.size() / sizeof(T));
        std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
        return items;
    }

private:
    fs::path file_;
    std::string text_;
    pugi::xml_document xml_;
};

bool holds(pugi::xml_node array, std::string_view type) {
    return array.attribute("type").value() == type;
}

std::vector<float> sizes_in(const XmlFile& file, pugi::xml_node array, std::size_t items) {
    const std::size_t components = array.attribute("NumberOfComponents").as_uint(1);
    std::vector<float> values;
    if (holds(array, "Float32")) {
        values = file.decode<float>(array);
    } else {
        std::ranges::copy(file.decode<std::uint32_t>(array), std::back_inserter(values));
    }
    file.require(components > 0 && values.size() == components * items);
    for (std::size_t i = 0; components > 1 && i < items; ++i) {
        double sum = 0;
        for (std::size_t c = 0; c < components; ++c) { // A symmetric tensor has each of its last three twice.
            sum += (components == 6 && c >= 3 ? 2 : 1) * std::pow(double{values[i * components + c]}, 2);
        }
        values[i] = static_cast<float>(sqrt(sum));
    }
    values.resize(items);
    return values;
}

void read_cells(const XmlFile& file, pugi::xml_node piece, Block& block) {
    const pugi::xml_node cells = piece.child("Cells");
    const auto types = file.decode<std::uint8_t>(cells.find_child_by_attribute("Name", "types"));
    const int type = types.empty() ? 1 : types.front(); // VTK's numbers.
    block.cell_points = type == 5 ? 3 : type == 10 ? 4 : type == 24 ? 10 : 1;
    if (block.cell_points > 1) {
        block.cells = file.decode<std::uint32_t>(cells.find_child_by_attribute("Name", "connectivity"));
        file.require(block.cells.size() == types.size() * block.cell_points &&
                     std::ranges::max(block.cells) < block.points.size());
    }
}

} // namespace

std::vector<ListedFrame> list_frames(const fs::path& index) {
    const XmlFile file(index);
    file.require(!file.root().child("Collection").empty());
    std::vector<ListedFrame> frames;
    for (const pugi::xml_node entry : file.root().child("Collection").children("DataSet")) {
        if (frames.empty() || entry.attribute("part").as_int() == 0) {
            frames.push_back({entry.attribute("timestep").as_double()});
        }
        frames.back().files.push_back(index.parent_path() / entry.attribute("file").value());
    }
    return frames;
}

Block read_block(const fs::path& path, const std::string& array) {
    const XmlFile file(path);
    const pugi::xml_node piece = file.root().child("UnstructuredGrid").child("Piece");
    file.require(!piece.empty());
    Block block;
    if (piece.attribute("NumberOfPoints").as_ullong() == 0) {
        return block;
    }
    file.require(holds(piece.child("Points").child("DataArray"), "Float64"));
    block.points = file.decode<Vec3>(piece.child("Points").child("DataArray"));
    file.require(std::ranges::all_of(block.points, [](const Vec3& point) { return dot(point, point) < 1e200; }));
    read_cells(file, piece, block);

    for (const bool on_cells : {true, false}) { // An array on the points takes the place of one on the cells.
        for (const pugi::xml_node own : piece.child(on_cells ? "CellData" : "PointData").children("DataArray")) {
            if (block.arrays.emplace_back(own.attribute("Name").value()) == array) {
                block.values_on_cells = on_cells;
                block.values =
                    sizes_in(file, own, on_cells ? block.cells.size() / block.cell_points : block.points.size());
            }
        }
    }
    return block;
}

} // namespace pl
