// Stores the proxy surfaces of solids, and moves them in each time step.
#pragma once

#include "field/archive.h"
#include "geometry/solid.h"
#include "mpm/boundary/colliders.h"
#include "mpm/setup.h"
#include "mpm/step_control.h"

#include <optional>

namespace pl::mpm {

class ProxySurfaces {
public:
    /// `typical_speed`, in cells, sets the scale of the fixed-point sums.
    ProxySurfaces(Executor& executor, std::span<const ProxySetup> setups, double cell_size, double typical_speed);

    struct Proxy {
        Solid solid;
        Index first_facet;
    };
    const std::vector<Proxy>& list() const { return list_; }
    ProxiesView view() const;

    // Each time step calls the first after the particle pass, and the second after each sweep of the contact solver.
    void move(const StepControl* control) const;
    void apply_impulses(StepControl* control) const;

    /// The run of time steps pauses once a vertex's `impulse` has changed its velocity by more than this, in cells.
    void set_velocity_change_limit(double limit) { velocity_change_limit_ = limit; }

    /// Moves them while there are no particles.
    void drift(double duration) const;

    struct Penetration {
        Index proxy, body;
        Vec3 point;
    };
    /// A particle that is well inside a proxy surface that it has contact with, if there is one.
    std::optional<Penetration> find_penetration(const Particles& particles, Index count, const BoundaryView& boundary,
                                                Scratch& scratch) const;

    void serialize(const Archive& archive);

private:
    void refit() const;

    double cell_size_, impulse_scale_, velocity_change_limit_ = HUGE_VAL;
    std::vector<Proxy> list_;
    Buffer<ProxyVertex> vertices_;
    Buffer<ProxySums> sums_;
    Buffer<Triangle> corners_;
    Buffer<Facet> facets_;
    Buffer<TreeNode> nodes_;

    /// A node of one proxy surface's tree, and where that tree's nodes and facets begin.
    struct Fit {
        Index node, first_node, first_facet;
    };
    friend struct FitProxyNode;
    Buffer<Fit> fits_;          ///< By height, the leaves first.
    std::vector<Index> levels_; ///< Where each height starts, and then the end.
};

} // namespace pl::mpm
