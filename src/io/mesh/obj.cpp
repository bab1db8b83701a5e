// Wavefront OBJ. Only `v` and `f` matter; groups, normals, textures and lines are passed over.
#include "io/mesh/surface_formats.h"
#include "io/mesh/text_reader.h"

#include <fmt/core.h>

namespace pl {
namespace {

/// A backslash continues a statement on the next line.
std::string_view argument(TextReader& text) {
    const std::string_view word = text.word();
    return word == "\\" && text.next_line() ? text.word() : word;
}

} // namespace

Mesh parse_obj(std::string_view bytes) {
    TextReader text(bytes, '#');
    Polygons polygons;
    std::int64_t highest = 0;
    std::size_t line_of_highest = 0;
    while (text.next_line()) {
        const std::string_view keyword = text.word();
        if (is_keyword(keyword, "v")) {
            Vec3& vertex = polygons.vertices.emplace_back();
            for (int axis = 0; axis < 3; ++axis) {
                vertex[axis] = text.finite(argument(text), "a coordinate");
            }
        } else if (is_keyword(keyword, "f")) {
            for (std::string_view corner = argument(text); !corner.empty(); corner = argument(text)) {
                const std::int64_t given = text.integer(corner.substr(0, corner.find('/')), "a vertex number");
                const std::int64_t number = given < 0 ? std::ssize(polygons.vertices) + 1 + given : given;
                if (number < 1) {
                    text.fail(fmt::format("there is no vertex {}; they are numbered from 1, or back from -1", given));
                }
                if (number > highest) {
                    highest = number;
                    line_of_highest = text.line_number();
                }
                polygons.corners.push_back(static_cast<std::uint32_t>(number - 1));
            }
            if (const std::string problem = polygons.close(); !problem.empty()) {
                text.fail(problem);
            }
        }
    }
    if (highest > std::ssize(polygons.vertices)) {
        fail_at_line(line_of_highest,
                     fmt::format("a face uses vertex {}, but the file has only {}", highest, polygons.vertices.size()));
    }
    return polygons.to_mesh();
}

} // namespace pl
