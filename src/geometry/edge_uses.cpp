#include "geometry/edge_uses.h"

#include "base/lists.h"

#include <tuple>

namespace pl {

std::vector<EdgeUse> edge_uses(std::span<const Triangle> triangles) {
    const auto use = [&](Index side) {
        const Index from = triangles[side / 3][side % 3], to = triangles[side / 3][(side + 1) % 3];
        return EdgeUse{min(from, to), max(from, to), side / 3, from < to};
    };
    std::vector<Index> lows(3 * triangles.size());
    for (Index side = 0; side < lows.size(); ++side) {
        lows[side] = use(side).low;
    }
    const Lists sides = Lists::group(std::ranges::max(lows) + 1, lows, [](Index side) { return side; });
    std::vector<EdgeUse> uses(lows.size());
    std::ranges::transform(sides.items, uses.begin(), use);
    for (Index low = 0; low < sides.size(); ++low) {
        std::ranges::sort(std::span(uses).subspan(sides.starts[low], sides[low].size()), {},
                          [](const EdgeUse& own) { return std::tie(own.high, own.triangle); });
    }
    return uses;
}

} // namespace pl
