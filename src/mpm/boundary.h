// Keeps the colliders, sinks and proxy surfaces: where they are, which bins they are near, and their impulses.
#pragma once

#include "field/archive.h"
#include "mpm/colliders.h"
#include "mpm/peak_forces.h"
#include "mpm/proxy_surfaces.h"

namespace pl::mpm {

/// An impulse, and its moment about the collider's pivot.
struct Impulse {
    Vec3 linear, angular;
    Vec3 peak_force{};
};

/// Until `end`, no part of a collider that particles can reach moves faster than `speed`, in cells.
struct SpeedBound {
    double end = HUGE_VAL, speed = 0;
};

class Boundary {
public:
    /// `typical_speed`, in cells, sets the scale of the fixed-point impulse sums.
    Boundary(Executor& executor, const Setup& setup, double typical_speed);

    /// Finds the colliders near each bin of a new grid, whose particles are within `bounds`, in cells.
    void attach(const GridView& grid, const Bounds& bounds, double time, Scratch& scratch);

    /// Puts the colliders where they are at `time`, and on their way to their next keys.
    SpeedBound place_colliders(double time);

    /// Returns whether the collider was still until now. The colliders near each bin must then be found again.
    bool set_motion(std::size_t collider, const Motion& motion);

    BoundaryView view() const;

    const ProxySurfaces& proxies() const { return proxies_; }

    /// The impulse of each collider since the last call, in the grid's units; then of each proxy surface on each body.
    std::vector<Impulse> take_impulses();

    /// Between runs of steps: clears the node constraints, which the next run finds again.
    void drop_caches();
    /// After that. `grid` is null if there are no particles.
    void serialize(const Archive& archive, const GridView* grid, Scratch& scratch);

private:
    void collect();
    void make_constraints(const GridView& grid, Scratch& scratch);

    std::vector<ColliderSetup> setups_;
    double cell_size_, impulse_scale_;
    Bounds bounds_{{}, {}};
    ProxySurfaces proxies_;
    std::vector<Collider> colliders_;
    std::vector<Impulse> impulses_;
    Buffer<ColliderPiece> pieces_;
    Buffer<Collider> device_colliders_;
    Buffer<Index> movers_, first_near_, near_, constrained_blocks_, constraints_of_block_;
    Buffer<BlockConstraints> constraints_;
    Buffer<BlockAnchors> anchors_;
    Index constrained_count_ = 0, shards_;
    Buffer<ImpulseSum> impulse_sums_;
    PeakForces peaks_;
};

} // namespace pl::mpm
