// The separate parts of a mesh, and its cavities.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/tetrahedra.h"

#include <optional>

namespace pl {

/// Lets elements share a node only where faces join them, so that nothing hangs by a node or an edge. Beyond the
/// largest `parts` pieces, those of less than `min_volume` are dropped, as are unused nodes. The mesh has no sets.
Tetrahedra separated(const Tetrahedra& mesh, std::size_t parts, double min_volume);

/// The triangles of a closed surface that faces outward, by what they enclose.
struct Shells {
    std::vector<Triangle> outside, cavity;
    std::ptrdiff_t parts = 0, cavities = 0;
    std::optional<std::ptrdiff_t> holes; ///< The genus, if every edge has two triangles.
};

Shells shells_of(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

} // namespace pl
