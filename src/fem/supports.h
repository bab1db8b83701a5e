// Holds nodes where their supports say, and keeps account of the forces that this takes.
#pragma once

#include "fem/nodes.h"
#include "fem/numbering.h"
#include "field/archive.h"
#include "geometry/pose.h"
#include "solve/vectors.h"

namespace pl::fem {

/// A force and its torque, or an impulse and its moment.
struct Wrench {
    Vec3 linear, angular;

    PL_HD friend Wrench operator+(const Wrench& a, const Wrench& b) {
        return {a.linear + b.linear, a.angular + b.angular};
    }
    PL_HD friend Wrench operator*(double s, const Wrench& a) { return {s * a.linear, s * a.angular}; }
};

/// One support's hold on one node.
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

    /// The axes on which each node is held.
    std::vector<AxisBits> constrained_axes() const;
    /// Sets the held components to zero.
    void clear(solve::Vector& x) const;
    /// What takes the held components of x to where they must be. The others are zero.
    void find_prescribed_increment(const solve::Vector& x, solve::Vector& prescribed) const;

    /// After an implicit step, in which the supports took up what is left of `net` force. Their impulse is that force
    /// for `duration`, plus `carry` times the last impulse, as the step has it for momentum.
    void record(const solve::Vector& net, double duration, double carry);
    /// After an explicit step of this length has moved all nodes freely, puts the held ones right, in x too.
    void enforce(double step, solve::Vector& x);
    /// Takes back from held nodes the velocity that `force` has given them in `duration`.
    void cancel_force(const solve::Vector& force, double duration);

    /// What each support has given to the body since `reset_impulses`.
    std::vector<Wrench> impulses() const;
    void reset_impulses() { sums_.zero(); }

    void serialize(const Archive& archive);

private:
    Scratch* scratch_;
    Nodes nodes_;
    std::vector<Motion> motions_;
    std::vector<Index> starts_{0}; ///< Of each support's holds.
    std::vector<Pose> host_poses_;
    Buffer<Pose> poses_;
    Buffer<NodeConstraint> constraints_;
    Buffer<Wrench> latest_, sums_;
};

} // namespace pl::fem
