// Dirichlet boundary conditions: prescribes the displacements of supported nodes, and sums the reactions.
#pragma once

#include "fem/elements/numbering.h"
#include "fem/nodes.h"
#include "field/archive.h"
#include "geometry/pose.h"
#include "linalg/vectors.h"
#include "math/peak_force.h"
#include "math/wrench.h"

namespace pl::fem {

/// The degrees of freedom of one node that one support prescribes.
struct NodeConstraint {
    Index node, support;
    AxisBits axes;
};

PL_HD Vec3 along(AxisBits axes, const Vec3& v) {
    return {(axes & 1) != 0 ? v.x : 0, (axes & 2) != 0 ? v.y : 0, (axes & 4) != 0 ? v.z : 0};
}

class Supports {
public:
    Supports(std::span<const SupportSetup> setups, const Numbering& numbering, const Nodes& nodes, Scratch& scratch);

    void move_to(const LoadPoint& load_point);
    const std::vector<Motion>& motions() const { return motions_; }
    void set_motion(std::size_t support, const Motion& motion) { motions_[support] = motion; }

    /// The constrained axes of each node.
    std::vector<AxisBits> constrained_axes() const;
    /// Sets the constrained components to zero.
    void clear(linalg::Vector& x) const;
    /// The increment that takes the constrained components of x to their prescribed values. The others are zero.
    void find_prescribed_increment(const linalg::Vector& x, linalg::Vector& prescribed) const;

    /// Adds the reactions of an implicit step, which are minus the residual `net` at the constrained nodes. Their
    /// impulse is that force times `duration`, plus `carry` times the last impulse, as in the integrator's update of
    /// momentum.
    void record(const linalg::Vector& net, double duration, double carry);
    /// After an explicit step of this length has moved all nodes freely, resets the constrained ones, in x too.
    void enforce(double step, linalg::Vector& x);
    /// Removes from constrained nodes the velocity that `force` has given them in `duration`.
    void cancel_force(const Vec3* force, double duration);

    /// The impulse of each support on the body since `reset_impulses`.
    std::vector<Wrench> impulses() const;
    void reset_impulses() { sums_.zero(); }
    /// The peaks are of the mean forces between these calls.
    void sample_forces(double since, double time);
    /// The impulses and the peaks of force since the last call. It resets both.
    std::pair<std::vector<Wrench>, std::vector<Vec3>> take_impulses();

    void serialize(const Archive& archive);

private:
    Scratch* scratch_;
    Nodes nodes_;
    std::vector<Motion> motions_;
    std::vector<Index> starts_{0}; ///< The first constraint of each support.
    std::vector<Pose> host_poses_;
    Buffer<Pose> poses_;
    Buffer<NodeConstraint> constraints_;
    Buffer<Wrench> latest_, sums_;
    Buffer<PeakForce> peaks_;
};

} // namespace pl::fem
