#include "base/text.h"
#include "geometry/polygon.h"
#include "io/disk.h"
#include "io/mesh/surface_formats.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <map>

namespace pl {

std::string Polygons::close() {
    const std::size_t count = corners.size() - (ends.empty() ? 0 : ends.back());
    ends.push_back(corners.size());
    return count >= 3 && count <= max_polygon_corners
               ? ""
               : fmt::format("a face needs from 3 to {} corners; this one has {}", max_polygon_corners, count);
}

Mesh Polygons::to_mesh() const {
    std::vector<Triangle> triangles;
    std::size_t begin = 0;
    for (const std::size_t end : ends) {
        triangulate(vertices, std::span(corners).subspan(begin, end - begin), triangles);
        begin = end;
    }
    return {vertices, std::move(triangles)};
}

Mesh read_mesh(const std::filesystem::path& file) {
    constexpr std::uintmax_t max_bytes = 4'000'000'000;
    const std::map<std::string, Mesh (*)(std::string_view)> parsers{
        {".obj", parse_obj}, {".ply", parse_ply}, {".stl", parse_stl}};
    const auto parser = parsers.find(lower_case(file.extension().string()));
    if (parser == parsers.end()) {
        throw InputError("", "a mesh must be an .obj, .stl or .ply file; export it as one of those", file.string());
    }
    const std::string bytes = read_file(file, max_bytes);
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        throw InputError("", "the file is UTF-16 text; save it as UTF-8", file.string());
    }
    try {
        return parser->second(bytes);
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

} // namespace pl
