// Stanford PLY, as text or as binary of either byte order. Other elements and properties are skipped.
#include "base/text.h"
#include "io/mesh/byte_reader.h"
#include "io/mesh/point_formats.h"
#include "io/mesh/surface_formats.h"
#include "io/mesh/text_reader.h"
#include "pliant/field/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

namespace pl {
namespace {

struct Property {
    std::string name;
    Scalar type = Scalar::f32;
    std::optional<Scalar> count_type; ///< Set for a list.
};

struct Element {
    std::string name;
    std::int64_t count = 0;
    std::vector<Property> properties;
};

struct Header {
    std::optional<std::endian> binary;
    std::vector<Element> elements;
    bool points_only = false; ///< A face of one corner, as meshio writes for a vertex, is then skipped.
};

Scalar scalar_named(const TextReader& text, std::string_view word) {
    using enum Scalar;
    static const std::map<std::string, Scalar> names{
        {"char", i8},   {"uchar", u8},   {"short", i16},   {"ushort", u16},  {"int", i32},   {"uint", u32},
        {"float", f32}, {"double", f64}, {"int8", i8},     {"uint8", u8},    {"int16", i16}, {"uint16", u16},
        {"int32", i32}, {"uint32", u32}, {"float32", f32}, {"float64", f64}, {"int64", i64}, {"uint64", u64}};
    const auto found = names.find(lower_case(word));
    if (found == names.end()) {
        text.fail(fmt::format("unknown property type {}", quote(word)));
    }
    return found->second;
}

Property read_property(TextReader& text) {
    Property property;
    std::string_view type = text.word();
    if (is_keyword(type, "list")) {
        property.count_type = scalar_named(text, text.word());
        type = text.word();
    }
    property.type = scalar_named(text, type);
    property.name = lower_case(text.word());
    return property;
}

bool lists_corners(const Property& property) {
    return property.count_type && (property.name == "vertex_indices" || property.name == "vertex_index");
}

void check_elements(const Header& header, const TextReader& text) {
    for (const Element& element : header.elements) {
        if (element.count < 0) {
            text.fail(fmt::format("the count of element {} is negative; correct it", quote(element.name)));
        }
        if (element.name == "face" && element.count > 0 && std::ranges::none_of(element.properties, lists_corners)) {
            text.fail("the faces have no list named vertex_indices; give that name to the list of their corners");
        }
    }
}

Header read_header(TextReader& text) {
    if (!is_keyword(text.word_anywhere(), "ply")) {
        text.fail("a PLY file starts with the word \"ply\"");
    }
    Header header;
    while (text.next_line()) {
        const std::string keyword = lower_case(text.word());
        if (keyword == "end_header") {
            check_elements(header, text);
            return header;
        }
        if (keyword == "format") {
            const std::string format = lower_case(text.word());
            if (format == "binary_little_endian" || format == "binary_big_endian") {
                header.binary = format == "binary_big_endian" ? std::endian::big : std::endian::little;
            } else if (format != "ascii") {
                text.fail(fmt::format("unknown format {}", quote(format)));
            }
        } else if (keyword == "element") {
            header.elements.push_back({lower_case(text.word()), text.integer(text.word(), "a count"), {}});
        } else if (keyword == "property" && !header.elements.empty()) {
            header.elements.back().properties.push_back(read_property(text));
        } else if (keyword.starts_with("property") || keyword.starts_with("element") || keyword.starts_with("format")) {
            text.fail(fmt::format("found {}; put plain spaces between the words of the header, and each property below "
                                  "its element",
                                  quote(keyword)));
        }
    }
    text.fail("the header has no \"end_header\"");
}

double read_value(TextReader& text, Scalar /*type*/) {
    return text.real(text.word_anywhere(), "a number");
}

double read_value(ByteReader& in, Scalar type) {
    return in.number(type);
}

template <class Reader>
std::uint32_t read_below(Reader& in, Scalar type, double limit, const char* what) {
    const double value = read_value(in, type);
    if (!(value >= 0 && value < min(limit, 0x1p32) && value == floor(value))) {
        in.fail(fmt::format("{} must be a whole number from 0 to {}; found {}", what, limit - 1, value));
    }
    return static_cast<std::uint32_t>(value);
}

/// Each vertex makes a triangle with the two before it, and -1 starts a new strip.
template <class Reader>
void read_strips(Reader& in, Scalar type, std::uint32_t length, double vertex_count, Polygons& polygons) {
    Triangle last{};
    for (std::uint32_t in_strip = 0; length > 0; --length) {
        if (Reader ahead = in; read_value(ahead, type) == -1) {
            in = ahead;
            in_strip = 0;
            continue;
        }
        last = {last[1], last[2], read_below(in, type, vertex_count, "a vertex number")};
        if (++in_strip >= 3) {
            const std::uint32_t flip = 1 - in_strip % 2;
            polygons.corners.insert(polygons.corners.end(), {last[flip], last[1 - flip], last[2]});
            polygons.close();
        }
    }
}

template <class Reader>
void read_item(Reader& in, const Element& element, double vertex_count, bool points_only, Polygons& polygons) {
    Vec3 point = splat(double{NAN});
    for (const Property& property : element.properties) {
        const auto& [name, type, count_type] = property;
        if (!count_type) {
            const double value = read_value(in, type);
            if (name == "x" || name == "y" || name == "z") {
                point[name[0] - 'x'] = value;
            }
            continue;
        }
        const std::uint32_t length = read_below(in, *count_type, 0x1p31, "the length of a list");
        if (element.name == "tristrips" && lists_corners(property)) {
            read_strips(in, type, length, vertex_count, polygons);
            continue;
        }
        const bool corners = element.name == "face" && lists_corners(property) && !(points_only && length < 3);
        for (std::uint32_t left = length; left > 0; --left) {
            if (corners) {
                polygons.corners.push_back(read_below(in, type, vertex_count, "a vertex number"));
            } else {
                read_value(in, type);
            }
        }
        if (const std::string problem = corners ? polygons.close() : ""; !problem.empty()) {
            in.fail(problem);
        }
    }
    if (element.name == "vertex") {
        if (!std::isfinite(point.x + point.y + point.z)) {
            in.fail("a vertex needs a finite x, y and z");
        }
        polygons.vertices.push_back(point);
    }
}

template <class Reader>
Polygons read_body(Reader& in, const Header& header) {
    double vertex_count = 0;
    for (const Element& element : header.elements) {
        const bool present = element.name == "vertex" && element.count > 0 && !element.properties.empty();
        vertex_count += present ? static_cast<double>(element.count) : 0;
    }
    Polygons polygons;
    for (const Element& element : header.elements) {
        for (std::int64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
            read_item(in, element, vertex_count, header.points_only, polygons);
        }
    }
    return polygons;
}

Polygons read_ply(std::string_view bytes, bool points_only) {
    TextReader text(bytes, '#');
    Header header = read_header(text);
    header.points_only = points_only;
    constexpr const char* too_long = "the file holds more than its header promises; check the counts there";
    if (header.binary) {
        ByteReader in(bytes, text.rest(), *header.binary);
        Polygons polygons = read_body(in, header);
        if (std::ranges::any_of(in.rest(), [](unsigned char c) { return c != 0 && std::isspace(c) == 0; })) {
            in.fail(too_long);
        }
        return polygons;
    }
    Polygons polygons = read_body(text, header);
    if (!text.word_anywhere().empty()) {
        text.fail(too_long);
    }
    return polygons;
}

} // namespace

Mesh parse_ply(std::string_view bytes) {
    return read_ply(bytes, false).to_mesh();
}

PointFile parse_ply_points(std::string_view bytes) {
    Polygons polygons = read_ply(bytes, true);
    return {std::move(polygons.vertices), polygons.ends.empty()};
}

} // namespace pl
