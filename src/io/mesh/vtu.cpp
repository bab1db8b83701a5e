// VTK's XML unstructured grid, with its arrays as text, base64 or appended bytes. Only those that matter are decoded.
#include "base/text.h"
#include "io/mesh/byte_reader.h"
#include "io/mesh/point_formats.h"
#include "io/mesh/text_reader.h"
#include "io/mesh/volume_formats.h"
#include "io/mesh/vtk_grid.h"
#include "io/mesh/vtu_binary.h"

#include <fmt/core.h>
#include <vtk_pugixml.h>

#include <map>

namespace pl {
namespace {

/// A place in the XML.
struct XmlPlace {
    std::string_view file;
    std::ptrdiff_t offset;

    [[noreturn]] void fail(const std::string& problem) const {
        fail_at_line(1 + std::ranges::count(file.substr(0, std::max<std::ptrdiff_t>(offset, 0)), '\n'), problem);
    }
};

bool has(pugi::xml_node node, const char* attribute, std::string_view keyword) {
    return is_keyword(node.attribute(attribute).value(), keyword);
}

Scalar scalar_named(std::string_view word) {
    using enum Scalar;
    static const std::map<std::string, Scalar> names{{"int8", i8},     {"uint8", u8},   {"int16", i16}, {"uint16", u16},
                                                     {"int32", i32},   {"uint32", u32}, {"int64", i64}, {"uint64", u64},
                                                     {"float32", f32}, {"float64", f64}};
    const auto found = names.find(lower_case(word));
    if (found == names.end()) {
        throw InputError("", fmt::format("the array must hold numbers, not {}; export the file again", quote(word)));
    }
    return found->second;
}

std::vector<double> numbers_in(std::string_view words) {
    std::vector<double> values;
    TextReader text(words);
    for (std::string_view word = text.word_anywhere(); !word.empty(); word = text.word_anywhere()) {
        const std::optional<double> value = to_real(word);
        if (!value) {
            throw InputError("", fmt::format("the array holds {}, which is not a number; correct it", quote(word)));
        }
        values.push_back(*value);
    }
    return values;
}

class VtuReader {
public:
    explicit VtuReader(std::string_view bytes) : bytes_(bytes) {
        if (bytes.starts_with("# vtk DataFile")) {
            throw InputError("", "the file is in VTK's legacy format, not XML; change its extension to .vtk");
        }
        expansion_.raise_for(bytes.size());
        load_xml();
        const pugi::xml_node root = xml_.child("VTKFile");
        encoding_ = {has(root, "byte_order", "bigendian") ? std::endian::big : std::endian::little,
                     has(root, "header_type", "uint64") ? Scalar::u64 : Scalar::u32,
                     root.attribute("compressor").value()};
        appended_as_base64_ = has(root.child("AppendedData"), "encoding", "base64");
    }

    Mesh read() {
        const pugi::xml_node piece = xml_.child("VTKFile").child("UnstructuredGrid").child("Piece");
        if (piece.empty()) {
            throw InputError("", "there is no UnstructuredGrid with a Piece; mesh the volume, and save it as one");
        }
        if (const pugi::xml_node second = piece.next_sibling("Piece")) {
            place_of(second).fail(
                "the grid is in pieces that share no points; merge them, as ParaView's Clean to Grid does");
        }
        const auto cell_array = [&](const char* name) {
            return piece.child("Cells").find_child_by_attribute("Name", name);
        };
        const double points = piece.attribute("NumberOfPoints").as_double();
        const double cells = piece.attribute("NumberOfCells").as_double();
        VtkGrid grid;
        grid.points = read_array(piece, piece.child("Points").child("DataArray"), "points", 3 * points);
        grid.types = read_array(piece, cell_array("types"), "types", cells);
        grid.ends = read_array(piece, cell_array("offsets"), "offsets", cells);
        grid.connectivity =
            read_array(piece, cell_array("connectivity"), "connectivity", grid.ends.empty() ? 0 : grid.ends.back());
        for (const pugi::xml_node array : piece.child("CellData").children("DataArray")) {
            if (array.attribute("NumberOfComponents").as_int() <= 1 && !has(array, "type", "string") &&
                grid.choose_groups(array.attribute("Name").value())) {
                grid.groups = read_array(piece, array, "groups", cells);
            }
        }
        return grid.to_mesh();
    }

    PointFile read_points() {
        PointFile file;
        for (const pugi::xml_node piece : xml_.child("VTKFile").child("UnstructuredGrid").children("Piece")) {
            const std::vector<double> numbers = read_array(piece, piece.child("Points").child("DataArray"), "points",
                                                           3 * piece.attribute("NumberOfPoints").as_double());
            for (std::size_t i = 0; i + 2 < numbers.size(); i += 3) {
                file.points.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
            }
            const std::vector<double> types =
                read_array(piece, piece.child("Cells").find_child_by_attribute("Name", "types"), "types",
                           piece.attribute("NumberOfCells").as_double());
            constexpr double poly_vertex = 2;
            file.alone = file.alone && std::ranges::all_of(types, [](double type) { return type <= poly_vertex; });
        }
        return file;
    }

private:
    /// Raw appended data are not XML, so the parser gets the file without them.
    void load_xml() {
        const std::size_t tag_end = bytes_.find('>', bytes_.find("<AppendedData"));
        const std::size_t mark =
            tag_end != std::string::npos && bytes_[tag_end - 1] != '/' ? bytes_.find('_', tag_end) : std::string::npos;
        std::string text(bytes_.substr(0, mark));
        if (mark != std::string::npos) {
            appended_ = bytes_.substr(mark + 1);
            const std::size_t end = appended_.rfind("</AppendedData");
            text += end == std::string::npos ? "" : appended_.substr(end);
        }
        if (const pugi::xml_parse_result result =
                xml_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
            !result) {
            XmlPlace{text, result.offset}.fail(fmt::format(
                "the XML is cut short or damaged ({}); export the file again", lower_case(result.description())));
        }
    }

    XmlPlace place_of(pugi::xml_node node) const { return {bytes_, node.offset_debug()}; }

    std::vector<double> read_array(pugi::xml_node piece, pugi::xml_node array, const char* what, double promised) {
        std::vector<double> values;
        const XmlPlace place = place_of(array.empty() ? piece : array);
        if (!array.empty() && promised != 0) {
            with_position(place, [&] { values = decode(array); });
        }
        if (static_cast<double>(values.size()) != promised) {
            place.fail(fmt::format("the {} should have {} numbers, and there are {}; export the file again", what,
                                   promised, values.size()));
        }
        return values;
    }

    std::vector<double> decode(pugi::xml_node array) {
        std::string text; // Comments and ParaView's notes may split it.
        for (const pugi::xml_node child : array) {
            text += child.type() == pugi::node_pcdata || child.type() == pugi::node_cdata ? child.value() : "";
        }
        const bool appended = has(array, "format", "appended");
        if (!appended && !has(array, "format", "binary")) {
            return numbers_in(text);
        }
        const Scalar type = scalar_named(array.attribute("type").value());
        const std::size_t offset = std::min<std::size_t>(array.attribute("offset").as_ullong(), appended_.size());
        const std::string bytes = unpack_vtu_array(appended ? appended_.substr(offset) : text,
                                                   !appended || appended_as_base64_, encoding_, expansion_);
        expansion_.count(bytes.size() / size_of(type));
        std::vector<double> values(bytes.size() / size_of(type));
        ByteReader in(bytes, bytes, encoding_.order);
        std::ranges::generate(values, [&] { return in.number(type); });
        return values;
    }

    std::string_view bytes_, appended_;
    pugi::xml_document xml_;
    VtuEncoding encoding_;
    bool appended_as_base64_ = false;
    ExpansionLimit expansion_;
};

} // namespace

Mesh parse_vtu(std::string_view bytes) {
    return VtuReader(bytes).read();
}

PointFile parse_vtu_points(std::string_view bytes) {
    return VtuReader(bytes).read_points();
}

} // namespace pl
