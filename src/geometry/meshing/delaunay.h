// The Delaunay tetrahedra of a growing set of points.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/mesh.h"

#include <optional>

namespace pl {

using Corners = std::array<Index, 4>;

/// Inserts points by the method of Bowyer and Watson. They are rounded to a fine grid, on which every test is exact in
/// integers, so that points on one plane or one sphere cannot break it.
class Delaunay {
public:
    /// Stands for the corners of the tetrahedron that encloses all, and for the cell beyond it.
    static constexpr Index far = max_items;

    struct Cell {
        Corners corners; ///< Of positive volume. Numbers from `far` up are not among the points.
        Corners across;  ///< The cell beyond the face opposite each corner.
        bool alive = true;
        std::optional<bool> inside{}; ///< For the caller. A new cell has no value.
    };

    /// Every point will be within `bounds`.
    explicit Delaunay(const Bounds& bounds);

    /// Inserts those of `points` that are beyond the ones it was given last time.
    void extend(std::span<const Vec3> points);

    std::span<Cell> cells() { return cells_; }

private:
    using GridPoint = Vector3<std::int64_t>;

    const GridPoint& at(Index corner) const;
    bool circumsphere_contains(const Cell& cell, const GridPoint& point) const;
    Index locate(const GridPoint& point) const;
    std::vector<Index> remove_conflicts(const GridPoint& point);
    Index add(const Cell& cell);
    void insert(Index point);

    Vec3 origin_;
    double scale_;
    std::vector<GridPoint> points_;
    std::vector<Cell> cells_;
    std::vector<Index> spare_; ///< Dead cells.
    Index newest_ = 0;
};

} // namespace pl
