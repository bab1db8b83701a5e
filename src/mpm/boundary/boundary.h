// Keeps the colliders, sinks, proxy surfaces, supports and loads: where they are, which bins they act on, and their
// impulses.
#pragma once

#include "field/archive.h"
#include "mpm/boundary/contact_lists.h"
#include "mpm/boundary/peak_forces.h"
#include "mpm/boundary/proxy_surfaces.h"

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
    Boundary(Executor& executor, const Setup& setup, double typical_speed, double unit_mass);

    /// Before the first `attach` that is to have them, and before the proxy surfaces move. Those of a load come
    /// together.
    void set_surface_points(std::vector<SurfacePoint> points);

    /// Finds the colliders near each bin of a new grid, whose particles are within `bounds`, in cells.
    void attach(const Subfield& particles, const GridView& grid, const Bounds& bounds, double time, Scratch& scratch);

    /// Puts the colliders, supports and loads as they are at `time`, and on their way to their next keys.
    SpeedBound place_colliders(double time);

    /// Supports are numbered after the colliders. Returns whether it was still until now. The colliders near each bin
    /// must then be found again.
    bool set_motion(std::size_t collider, const Motion& motion);
    void set_load(std::size_t load, const LoadSetup& curves) { load_setups_[load] = curves; }

    /// The colliders that have crushed material since the start.
    std::vector<Index> crushing() const;

    BoundaryView view() const;

    const ProxySurfaces& proxies() const { return proxies_; }
    ProxySurfaces& proxies() { return proxies_; }

    /// That of each account since the last call, in the grid's units: see BoundaryView.
    std::vector<Impulse> take_impulses();

    /// Converts the fixed-point sums to doubles and clears them.
    void collect();
    /// After that. `grid` is null if there are no particles. Returns false if it has read a state that lacks what
    /// `attach` finds.
    bool serialize(const Archive& archive, const Subfield& particles, const GridView* grid, Scratch& scratch);

private:
    void place_loads(double time, double& end);
    void make_lists(const Subfield& particles, const GridView& grid, Scratch& scratch);

    std::vector<ColliderSetup> setups_; ///< Those of the supports too.
    std::vector<LoadSetup> load_setups_;
    std::vector<double> load_areas_; ///< In cells.
    Index body_count_;
    double cell_size_, unit_mass_, impulse_scale_;
    Bounds bounds_{{}, {}};
    ProxySurfaces proxies_;
    std::vector<Collider> colliders_;
    std::vector<Impulse> impulses_;
    Buffer<ColliderPiece> pieces_;
    Buffer<Collider> device_colliders_;
    Buffer<ContactLaw> proxy_laws_;
    Buffer<Index> movers_, first_near_, near_;
    ContactLists contacts_;
    Buffer<Crushing> crushed_;
    Buffer<SurfacePoint> surface_points_;
    std::vector<LoadSegment> loads_;
    Buffer<LoadSegment> device_loads_;
    Index shards_;
    bool has_thin_pieces_ = false;
    Buffer<ImpulseSum> impulse_sums_;
    PeakForces peaks_;
};

} // namespace pl::mpm
