// STL, as text or binary. Normals are skipped, since Mesh orients the triangles itself.
#include "io/mesh/byte_reader.h"
#include "io/mesh/surface_formats.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

namespace pl {
namespace {

constexpr std::size_t header_bytes = 80, facet_bytes = 50;

/// Each three vertices in turn are a triangle.
Mesh from_soup(const std::vector<Vec3>& vertices) {
    std::vector<Triangle> triangles;
    for (std::uint32_t first = 0; first < vertices.size(); first += 3) {
        triangles.push_back({first, first + 1, first + 2});
    }
    return {vertices, std::move(triangles)};
}

Mesh parse_binary(std::string_view bytes) {
    ByteReader in(bytes, bytes, std::endian::little);
    in.take(header_bytes);
    const std::size_t count = in.read<std::uint32_t>();
    if (in.rest().size() / facet_bytes != count) {
        in.fail(fmt::format("the header promises {} triangles, and the file holds {}; export it again", count,
                            in.rest().size() / facet_bytes));
    }
    std::vector<Vec3> vertices;
    for (std::size_t facet = 0; facet < count; ++facet) {
        in.take(3 * sizeof(float));
        for (int corner = 0; corner < 3; ++corner) {
            vertices.push_back({in.read<float>(), in.read<float>(), in.read<float>()});
        }
        in.take(sizeof(std::uint16_t));
    }
    return from_soup(vertices);
}

Mesh parse_text(std::string_view bytes) {
    TextReader text(bytes, '#');
    std::vector<Vec3> vertices;
    std::size_t loop_start = 0;
    bool ended = false;
    for (std::string_view word = text.word_anywhere(); !word.empty(); word = text.word_anywhere()) {
        if (is_keyword(word, "solid") || is_keyword(word, "endsolid") || is_keyword(word, "end")) {
            ended = !is_keyword(word, "solid");
            text.next_line(); // The rest of the line is a name, which may be any words.
        } else if (is_keyword(word, "vertex")) {
            const auto coordinate = [&] { return text.finite(text.word_anywhere(), "a coordinate"); };
            vertices.push_back({coordinate(), coordinate(), coordinate()});
            ended = false;
        } else if (is_keyword(word, "endloop")) {
            if (vertices.size() - loop_start != 3) {
                text.fail(fmt::format("a facet must have 3 vertices; this one has {}", vertices.size() - loop_start));
            }
            loop_start = vertices.size();
        }
    }
    if (!ended || loop_start != vertices.size()) {
        text.fail("the file ends without its last \"endloop\" and \"endsolid\"; it seems to be cut short");
    }
    return from_soup(vertices);
}

} // namespace

Mesh parse_stl(std::string_view bytes) {
    // A binary file's header may start with "solid" too, but text has no zero bytes. A binary count or facet has some.
    const bool binary = bytes.substr(0, header_bytes + 4 + 20 * facet_bytes).find('\0') != std::string_view::npos;
    return binary ? parse_binary(bytes) : parse_text(bytes);
}

} // namespace pl
