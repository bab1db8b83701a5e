#pragma once

#include "pliant/tetrahedra.h"

namespace pl {

struct OutwardShell {
    std::vector<Triangle> triangles; ///< They face outward.
    double given_volume = 0;         ///< Negative if they were given facing inward.
};

/// Which shells are cavities. One is if it lies wholly inside an odd number of others. It also is if it was wound
/// against the largest shell and nearly all of it lies in the solid, as when it breaks through a thin wall, or spans
/// two parts that touch. It warns where one of the first `enclosing` shells was wound as if it were meant otherwise.
std::vector<bool> find_cavities(std::span<const Vec3> vertices, std::span<const OutwardShell> shells,
                                std::size_t enclosing, std::vector<std::string>& warnings);

} // namespace pl
