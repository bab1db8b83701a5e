#include "geometry/polygon.h"

#include "geometry/facet_tree.h"

#include <algorithm>

namespace pl {

void triangulate(std::span<const Vec3> vertices, std::span<const Index> corners, std::vector<Triangle>& triangles) {
    Vec3 normal;
    for (std::size_t i = 2; i < corners.size(); ++i) {
        normal += facet_of(vertices, {corners[0], corners[i - 1], corners[i]}).area_vector();
    }
    const auto turn = [&](Index a, Index b, Index c) {
        return dot(facet_of(vertices, {a, b, c}).area_vector(), normal);
    };

    std::vector<Index> ring(corners.begin(), corners.end());
    std::vector<Index> dents; // Only a corner that bends inward can lie within an ear.
    for (std::size_t i = 0; i < ring.size(); ++i) {
        if (turn(ring[(i + ring.size() - 1) % ring.size()], ring[i], ring[(i + 1) % ring.size()]) < 0) {
            dents.push_back(ring[i]);
        }
    }

    // Clip ears until none is found in a whole round, as happens when the outline crosses itself.
    for (std::size_t at = 1, misses = 0; !dents.empty() && ring.size() > 3 && misses < ring.size(); at %= ring.size()) {
        const Index a = ring[(at + ring.size() - 1) % ring.size()], b = ring[at], c = ring[(at + 1) % ring.size()];
        const auto within = [&](Index p) {
            return p != a && p != b && p != c && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0;
        };
        if (turn(a, b, c) > 0 && std::ranges::none_of(dents, within)) {
            triangles.push_back({a, b, c});
            std::erase(dents, b);
            ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(at));
            misses = 0;
        } else {
            ++misses;
        }
        ++at;
    }
    for (std::size_t i = 2; i < ring.size(); ++i) {
        triangles.push_back({ring[0], ring[i - 1], ring[i]});
    }
}

} // namespace pl
