#include "geometry/meshing/delaunay.h"

#include "geometry/tetrahedron.h"

#include <algorithm>
#include <bit>
#include <random>

namespace pl {
namespace {

__extension__ using Wide = __int128;

/// The points span this much. The enclosing tetrahedron spans six times more, and the fifth power of that, which the
/// sphere test reaches, still fits in a Wide.
constexpr int grid_bits = 21;
constexpr std::int64_t span = std::int64_t{1} << grid_bits;

constexpr std::array<Vector3<std::int64_t>, 4> enclosure{{{-span / 2, -span / 2, -span / 2},
                                                          {5 * span, -span / 2, -span / 2},
                                                          {-span / 2, 5 * span, -span / 2},
                                                          {-span / 2, -span / 2, 5 * span}}};

Wide triple_product(const Vector3<std::int64_t>& a, const Vector3<std::int64_t>& b, const Vector3<std::int64_t>& c) {
    return dot(cast<Wide>(a), cast<Wide>(cross(b, c)));
}

/// The Morton code.
std::uint64_t z_order(const Vector3<std::int64_t>& point) {
    std::uint64_t key = 0;
    for (int bit = 3 * grid_bits - 1; bit >= 0; --bit) {
        key = key << 1 | (point[bit % 3] >> bit / 3 & 1);
    }
    return key;
}

} // namespace

Delaunay::Delaunay(const Bounds& bounds)
    : origin_(bounds.min), scale_((span - 1) / max_norm(bounds.size())),
      cells_{{{far, far + 1, far + 2, far + 3}, {far, far, far, far}}} {}

void Delaunay::extend(std::span<const Vec3> points) {
    // Random rounds of growing size keep cavities small, and a curve through each round keeps walks short (Amenta, Choi
    // and Rote 2003).
    std::mt19937 random;
    std::vector<std::tuple<int, std::uint64_t, Index>> queue;
    for (auto p = static_cast<Index>(points_.size()); p < points.size(); ++p) {
        points_.push_back(cast<std::int64_t>(scale_ * (points[p] - origin_) + splat(0.5)));
        queue.emplace_back(-std::countr_zero(random()) / 3, z_order(points_.back()), p);
    }
    std::ranges::sort(queue);
    for (const auto& [round, place, point] : queue) {
        insert(point);
    }
}

const Delaunay::GridPoint& Delaunay::at(Index corner) const {
    return corner < far ? points_[corner] : enclosure[corner - far];
}

bool Delaunay::circumsphere_contains(const Cell& cell, const GridPoint& point) const {
    const GridPoint a = at(cell.corners[0]) - point, b = at(cell.corners[1]) - point;
    const GridPoint c = at(cell.corners[2]) - point, d = at(cell.corners[3]) - point;
    return dot(a, a) * triple_product(b, c, d) + dot(c, c) * triple_product(a, b, d) >
           dot(b, b) * triple_product(a, c, d) + dot(d, d) * triple_product(a, b, c);
}

Index Delaunay::locate(const GridPoint& point) const {
    Index cell = newest_;
    for (int side = 0; side < 4;) {
        const Corners& corners = cells_[cell].corners;
        const auto [a, b, c] = face_corners(side);
        if (triple_product(at(corners[a]) - point, at(corners[b]) - point, at(corners[c]) - point) < 0) {
            cell = cells_[cell].across[side];
            side = 0;
        } else {
            ++side;
        }
    }
    return cell;
}

/// Removes the cells whose circumspheres contain the point. There are none if it repeats another.
std::vector<Index> Delaunay::remove_conflicts(const GridPoint& point) {
    std::vector<Index> cavity;
    const auto remove = [&](Index cell) {
        if (cell != far && cells_[cell].alive && circumsphere_contains(cells_[cell], point)) {
            cells_[cell].alive = false;
            cavity.push_back(cell);
        }
    };
    remove(locate(point));
    for (std::size_t next = 0; next < cavity.size();) {
        std::ranges::for_each(cells_[cavity[next++]].across, remove);
    }
    return cavity;
}

Index Delaunay::add(const Cell& cell) {
    if (spare_.empty()) {
        cells_.push_back(cell);
        return static_cast<Index>(cells_.size() - 1);
    }
    const Index place = spare_.back();
    spare_.pop_back();
    cells_[place] = cell;
    return place;
}

void Delaunay::insert(Index point) {
    const std::vector<Index> cavity = remove_conflicts(points_[point]);
    std::vector<std::tuple<std::uint64_t, Index, int>>
        new_faces; // An edge of the cavity's wall, a new cell and its side.
    for (const Index old : cavity) {
        for (int side = 0; side < 4; ++side) {
            Cell cell{cells_[old].corners, cells_[old].across};
            const Index beyond = cell.across[side];
            if (beyond != far && !cells_[beyond].alive) {
                continue;
            }
            cell.corners[side] = point;
            newest_ = add(cell);
            if (beyond != far) {
                std::ranges::replace(cells_[beyond].across, old, newest_);
            }
            const std::array<int, 3> wall = face_corners(side);
            for (int c = 0; c < 3; ++c) {
                const auto [low, high] = std::minmax(cell.corners[wall[(c + 1) % 3]], cell.corners[wall[(c + 2) % 3]]);
                new_faces.emplace_back(std::uint64_t{low} << 32 | high, newest_, wall[c]);
            }
        }
    }
    std::ranges::sort(new_faces, {}, [](const auto& face) { return std::get<0>(face); });
    for (std::size_t s = 0; s < new_faces.size(); ++s) {
        const auto [edge, cell, side] = new_faces[s];
        cells_[cell].across[side] = std::get<1>(new_faces[s ^ 1]);
    }
    spare_.insert(spare_.end(), cavity.begin(), cavity.end());
}

} // namespace pl
