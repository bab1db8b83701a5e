#include "fem/boundary/supports.h"

#include "exec/refresh.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::fem {
namespace {

/// Other threads may be writing the other axes.
PL_HD void assign(const NodeConstraint& constraint, const Vec3& value, Vec3* to) {
    for (int axis = 0; axis < 3; ++axis) {
        if ((constraint.axes >> axis & 1) != 0) {
            to[constraint.node][axis] = value[axis];
        }
    }
}

PL_HD Wrench about(const Vec3& pivot, const Vec3& position, const Vec3& force) {
    return {force, cross(position - pivot, force)};
}

/// Calls body(i, constraint) for each constraint.
template <class Body>
struct EachConstraint {
    const NodeConstraint* constraints;
    Body body;

    PL_HD void operator()(Index i) const { body(i, constraints[i]); }
};

template <class Body>
void for_each_constraint(const Buffer<NodeConstraint>& constraints, const Body& body) {
    for_each(constraints.executor(), static_cast<Index>(constraints.size()),
             EachConstraint<Body>{constraints.data(), body});
}

} // namespace

Supports::Supports(std::span<const SupportSetup> setups, const Numbering& numbering, const Nodes& nodes,
                   Scratch& scratch)
    : scratch_(&scratch), nodes_(nodes), poses_(scratch.executor()), constraints_(scratch.executor()),
      latest_(scratch.executor()), sums_(scratch.executor()),
      peaks_(scratch.executor(), std::vector<PeakForce>(setups.size())) {
    std::vector<NodeConstraint> constraints;
    for (const SupportSetup& support : setups) {
        for (const auto& [node, axes] : support.nodes) {
            constraints.push_back({numbering.nodes[node], static_cast<Index>(motions_.size()), axes});
        }
        motions_.push_back(support.motion);
        starts_.push_back(static_cast<Index>(constraints.size()));
    }
    constraints_.upload(constraints);
    host_poses_.resize(motions_.size());
    poses_.upload(host_poses_);
    for (Buffer<Wrench>* wrenches : {&latest_, &sums_}) {
        wrenches->reset(constraints.size());
        wrenches->zero();
    }
}

void Supports::move_to(const LoadPoint& load_point) {
    for (std::size_t s = 0; s < motions_.size(); ++s) {
        refresh(poses_.executor(), poses_.data() + s, host_poses_[s],
                Pose::of(motions_[s], load_point.time, load_point.load_factor));
    }
}

std::vector<AxisBits> Supports::constrained_axes() const {
    std::vector<AxisBits> axes(nodes_.count);
    for (const NodeConstraint& constraint : constraints_.download()) {
        axes[constraint.node] |= constraint.axes;
    }
    return axes;
}

void Supports::clear(linalg::Vector& x) const {
    Vec3* values = x.data();
    for_each_constraint(constraints_,
                        [=] PL_KERNEL(Index, const NodeConstraint& constraint) { assign(constraint, {}, values); });
}

void Supports::find_prescribed_increment(const linalg::Vector& x, linalg::Vector& prescribed) const {
    prescribed.zero();
    const Pose* poses = poses_.data();
    const View<Vec3> rest = nodes_.rest;
    const Vec3* now = x.data();
    Vec3* out = prescribed.data();
    for_each_constraint(constraints_, [=] PL_KERNEL(Index, const NodeConstraint& constraint) {
        assign(constraint, poses[constraint.support].displacement(rest.load(constraint.node)) - now[constraint.node],
               out);
    });
}

void Supports::record(const linalg::Vector& net, double duration, double carry) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    const Vec3* force = net.data();
    Wrench *latest = latest_.data(), *sums = sums_.data();
    for_each_constraint(constraints_, [=] PL_KERNEL(Index i, const NodeConstraint& constraint) {
        const Wrench now = about(poses[constraint.support].pivot(), nodes.position(constraint.node),
                                 along(constraint.axes, -force[constraint.node]));
        latest[i] = duration * now + carry * latest[i];
        sums[i] = sums[i] + latest[i];
    });
}

void Supports::enforce(double step, linalg::Vector& x) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    Vec3* copy = x.data();
    Wrench* sums = sums_.data();
    for_each_constraint(constraints_, [=] PL_KERNEL(Index i, const NodeConstraint& constraint) {
        const Pose& pose = poses[constraint.support];
        const Vec3 rest = nodes.rest.load(constraint.node), before = nodes.last_displacement.load(constraint.node);
        const Vec3 wanted = pose.displacement(rest);
        Vec3 change;
        for (int axis = 0; axis < 3; ++axis) {
            if ((constraint.axes >> axis & 1) != 0) {
                const double speed = (wanted[axis] - before[axis]) / step;
                change[axis] = speed - nodes.velocity.row(axis).load(constraint.node);
                nodes.velocity.row(axis).store(constraint.node, speed);
                nodes.displacement.row(axis).store(constraint.node, wanted[axis]);
            }
        }
        assign(constraint, wanted, copy);
        sums[i] = sums[i] + about(pose.pivot(), rest + before, nodes.mass.load(constraint.node) * change);
    });
}

void Supports::cancel_force(const Vec3* force, double duration) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    Wrench* sums = sums_.data();
    for_each_constraint(constraints_, [=] PL_KERNEL(Index i, const NodeConstraint& constraint) {
        const Vec3 impulse = along(constraint.axes, -duration * force[constraint.node]);
        for (int axis = 0; axis < 3; ++axis) {
            if ((constraint.axes >> axis & 1) != 0) {
                *nodes.velocity.row(axis).address(constraint.node) += impulse[axis] / nodes.mass.load(constraint.node);
            }
        }
        sums[i] = sums[i] + about(poses[constraint.support].pivot(), nodes.position(constraint.node), impulse);
    });
}

std::vector<Wrench> Supports::impulses() const {
    std::vector<Wrench> totals;
    totals.reserve(motions_.size());
    for (std::size_t s = 0; s < motions_.size(); ++s) {
        const Wrench* sums = sums_.data() + starts_[s];
        totals.push_back(
            reduce(*scratch_, starts_[s + 1] - starts_[s], Wrench{}, [=] PL_KERNEL(Index i) { return sums[i]; }));
    }
    return totals;
}

std::pair<std::vector<Wrench>, std::vector<Vec3>> Supports::take_impulses() {
    if (motions_.empty()) {
        return {};
    }
    const std::vector<Wrench> totals = impulses();
    std::vector<PeakForce> peaks = peaks_.download();
    std::vector<Vec3> forces;
    for (std::size_t s = 0; s < totals.size(); ++s) {
        peaks[s].impulse -= totals[s].linear;
        forces.push_back(std::exchange(peaks[s].force, {}));
    }
    peaks_.upload(peaks);
    reset_impulses();
    return {totals, forces};
}

/// The sums stay on the device, so that explicit steps need not wait for them.
void Supports::sample_forces(double since, double time) {
    constexpr Index chunk = 256;
    const Wrench* sums = sums_.data();
    for (std::size_t s = 0; s < motions_.size(); ++s) {
        const Index first = starts_[s], end = starts_[s + 1], chunks = divide_up(end - first, chunk);
        const auto loan = scratch_->borrow<Vec3>(chunks);
        Vec3* parts = loan.data();
        PeakForce* peak = peaks_.data() + s;
        for_each(scratch_->executor(), chunks, [=] PL_KERNEL(Index c) {
            parts[c] = {};
            for (Index i = first + c * chunk; i < end && i < first + (c + 1) * chunk; ++i) {
                parts[c] += sums[i].linear;
            }
        });
        for_each(scratch_->executor(), 1, [=] PL_KERNEL(Index) {
            Vec3 impulse;
            for (Index c = 0; c < chunks; ++c) {
                impulse += parts[c];
            }
            peak->time = since;
            peak->sample(impulse, time);
        });
    }
}

void Supports::serialize(const Archive& archive) {
    const auto describe = [](Wrench& wrench, Columns& column) {
        column("linear", wrench.linear);
        column("angular", wrench.angular);
    };
    archive.table("latest", latest_, describe);
    archive.table("sums", sums_, describe);
    archive.table("peak_forces", peaks_, [](PeakForce& peak, Columns& column) { peak.describe(column); });
}

} // namespace pl::fem
