// Keeps the colliders, sinks and skins: where they are, which bins they are near, and what they have given.
#pragma once

#include "field/archive.h"
#include "mpm/skins.h"
#include "mpm/walls.h"

namespace pl::mpm {

/// An impulse, and its moment about the collider's pivot.
struct Impulse {
    Vec3 linear, angular;
};

/// Until `end`, no part of a collider that particles can reach moves faster than `speed`, in cells.
struct Course {
    double end = HUGE_VAL, speed = 0;
};

class Boundary {
public:
    /// `usual_speed`, in cells, sets the scale of the tallies.
    Boundary(Executor& executor, const Setup& setup, double usual_speed);

    /// Finds the walls near each bin of a new grid, whose particles are within `bounds`, in cells.
    void attach(const GridView& grid, const Bounds& bounds, double time, Scratch& scratch);

    /// Puts the colliders where they are at `time`, and on their way to their next keys.
    Course steer(double time);

    /// Returns whether the collider was still until now. The walls near each bin must then be found again.
    bool set_motion(std::size_t collider, const Motion& motion);

    WallsView view() const;

    const Skins& skins() const { return skins_; }

    /// What each collider has given since the last call, in the grid's units, and then each skin to each body.
    std::vector<Impulse> take_impulses();

    /// Between runs of steps: lets go of the holds, which the next run finds again.
    void drop_caches();
    /// After that. `grid` is null if there are no particles.
    void keep(const Archive& archive, const GridView* grid, Scratch& scratch);

private:
    void collect();
    void make_holds(const GridView& grid, Scratch& scratch);

    std::vector<ColliderSetup> setups_;
    double cell_size_, tally_scale_;
    Bounds bounds_{{}, {}};
    Skins skins_;
    std::vector<Collider> colliders_;
    std::vector<Impulse> impulses_;
    Buffer<Wall> walls_;
    Buffer<Collider> device_colliders_;
    Buffer<Index> movers_, first_near_, near_, held_blocks_, holds_of_block_;
    Buffer<BlockHolds> holds_;
    Buffer<BlockAnchors> anchors_;
    Index held_count_ = 0, shards_;
    Buffer<Tally> tallies_;
};

} // namespace pl::mpm
