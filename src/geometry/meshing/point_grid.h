#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

#include <unordered_map>
#include <vector>

namespace pl {

/// Finds numbered points near a place. It suits points that are about one unit apart.
class PointGrid {
public:
    void add(const Vec3& point, Index number) { cells_[key_of(cell_of(point))].push_back({point, number}); }

    /// The number of a point within `reach` for which wanted(number, distance) holds, or max_items.
    template <class Wanted>
    Index find(const Vec3& place, double reach, const Wanted& wanted) const {
        const Cell low = cell_of(place - splat(reach)), count = cell_of(place + splat(reach)) - low + Cell{1, 1, 1};
        for (std::int64_t c = 0; c < count.x * count.y * count.z; ++c) {
            const auto cell =
                cells_.find(key_of(low + Cell{c % count.x, c / count.x % count.y, c / count.x / count.y}));
            if (cell == cells_.end()) {
                continue;
            }
            for (const auto& [point, number] : cell->second) {
                if (const double distance = length(point - place); distance < reach && wanted(number, distance)) {
                    return number;
                }
            }
        }
        return max_items;
    }

private:
    using Cell = Vector3<std::int64_t>;

    struct Entry {
        Vec3 point;
        Index number;
    };

    static Cell cell_of(const Vec3& point) { return cast<std::int64_t>(floor(0.5 * point)); }
    static std::int64_t key_of(const Cell& cell) { return (cell.x * 1'000'003 + cell.y) * 1'000'003 + cell.z; }

    std::unordered_map<std::int64_t, std::vector<Entry>> cells_;
};

} // namespace pl
