// Readers of surface meshes. Each takes a file's bytes, and throws an InputError that names the line or byte.
// No count in a header is trusted for an allocation.
#pragma once

#include "pliant/mesh.h"

#include <string_view>

namespace pl {

Mesh parse_obj(std::string_view bytes);
Mesh parse_stl(std::string_view bytes);
Mesh parse_ply(std::string_view bytes);
Mesh parse_collada(std::string_view bytes);

/// Polygons as a file lists them, perhaps before their vertices.
struct Polygons {
    std::vector<Vec3> vertices;
    std::vector<std::uint32_t> corners;
    std::vector<std::size_t> ends; ///< Of each polygon, in `corners`.

    /// Ends the polygon whose corners were just added. Returns what is wrong with it, or an empty string.
    std::string close();

    /// Every corner is a vertex by now.
    Mesh to_mesh() const;
};

} // namespace pl
