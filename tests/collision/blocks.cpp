#include "collision/blocks.h"

#include <algorithm>
#include <map>
#include <set>

using namespace pl;

namespace {

int side(const Vec3& a, const Vec3& b, const Vec3& c, const Vec3& d) {
    const double volume = dot(cross(b - a, c - a), d - a);
    return volume > 1e-18 ? 1 : volume < -1e-18 ? -1 : 0;
}

/// Of an element's face with these corners. The midside nodes are numbered as in VTK.
std::vector<Triangle> triangles_of(int order, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    if (order == 1) {
        return {{a, b, c}};
    }
    constexpr std::uint32_t midside[4][4]{{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3}};
    const std::uint32_t ab = midside[a][b], bc = midside[b][c], ca = midside[c][a];
    return {{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}};
}

} // namespace

int crossings(const Snapshot& snapshot) {
    std::vector<Vec3> x;
    std::map<Triangle, int> uses;
    for (const BodySnapshot& body : snapshot.bodies) {
        const auto first = static_cast<std::uint32_t>(x.size());
        x.insert(x.end(), body.points.begin(), body.points.end());
        for (std::size_t e = 0; e < body.elements.size(); e += body.order == 1 ? 4 : 10) {
            for (std::uint32_t a = 0; a < 4; ++a) {
                for (Triangle face : triangles_of(body.order, a, (a + 1) % 4, (a + 2) % 4)) {
                    for (std::uint32_t& node : face) {
                        node = first + body.elements[e + node];
                    }
                    std::ranges::sort(face);
                    ++uses[face];
                }
            }
        }
    }
    std::erase_if(uses, [](const auto& use) { return use.second > 1; });
    std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
    for (const auto& [face, count] : uses) {
        edges.insert({{face[0], face[1]}, {face[0], face[2]}, {face[1], face[2]}});
    }
    int found = 0;
    for (const auto& [face, count] : uses) {
        const Vec3 a = x[face[0]], b = x[face[1]], c = x[face[2]];
        for (const auto& [from, to] : edges) {
            const Vec3 p = x[from], q = x[to];
            found += side(a, b, c, p) * side(a, b, c, q) < 0 &&
                             std::abs(side(p, q, a, b) + side(p, q, b, c) + side(p, q, c, a)) == 3
                         ? 1
                         : 0;
        }
    }
    return found;
}

double lowest(const BodySnapshot& body) {
    return std::ranges::min(body.points, {}, &Vec3::y).y;
}
