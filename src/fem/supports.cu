#include "fem/supports.h"

#include "exec/refresh.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::fem {
namespace {

/// Other threads may be writing the other axes.
PL_HD void assign(const Hold& hold, const Vec3& value, Vec3* to) {
    for (int axis = 0; axis < 3; ++axis) {
        if ((hold.axes >> axis & 1) != 0) {
            to[hold.node][axis] = value[axis];
        }
    }
}

PL_HD Wrench about(const Vec3& pivot, const Vec3& position, const Vec3& force) {
    return {force, cross(position - pivot, force)};
}

/// Calls body(i, hold) for each hold.
template <class Body>
struct EachHold {
    const Hold* holds;
    Body body;

    PL_HD void operator()(Index i) const { body(i, holds[i]); }
};

template <class Body>
void for_each_hold(const Buffer<Hold>& holds, const Body& body) {
    for_each(holds.executor(), static_cast<Index>(holds.size()), EachHold<Body>{holds.data(), body});
}

} // namespace

Supports::Supports(std::span<const SupportSetup> setups, const Numbering& numbering, const Nodes& nodes,
                   Scratch& scratch)
    : scratch_(&scratch), nodes_(nodes), poses_(scratch.executor()), holds_(scratch.executor()),
      latest_(scratch.executor()), sums_(scratch.executor()) {
    std::vector<Hold> holds;
    for (const SupportSetup& support : setups) {
        for (const auto& [node, axes] : support.nodes) {
            holds.push_back({numbering.nodes[node], static_cast<Index>(motions_.size()), axes});
        }
        motions_.push_back(support.motion);
        starts_.push_back(static_cast<Index>(holds.size()));
    }
    holds_.upload(holds);
    host_poses_.resize(motions_.size());
    poses_.upload(host_poses_);
    for (Buffer<Wrench>* wrenches : {&latest_, &sums_}) {
        wrenches->reset(holds.size());
        wrenches->zero();
    }
}

void Supports::move_to(const Moment& moment) {
    for (std::size_t s = 0; s < motions_.size(); ++s) {
        refresh(poses_.executor(), poses_.data() + s, host_poses_[s], Pose::of(motions_[s], moment.time, moment.share));
    }
}

std::vector<AxisBits> Supports::held_axes() const {
    std::vector<AxisBits> axes(nodes_.count);
    for (const Hold& hold : holds_.download()) {
        axes[hold.node] |= hold.axes;
    }
    return axes;
}

void Supports::clear(solve::Vector& x) const {
    Vec3* values = x.data();
    for_each_hold(holds_, [=] PL_KERNEL(Index, const Hold& hold) { assign(hold, {}, values); });
}

void Supports::find_shift(const solve::Vector& x, solve::Vector& shift) const {
    shift.zero();
    const Pose* poses = poses_.data();
    const View<Vec3> rest = nodes_.rest;
    const Vec3* now = x.data();
    Vec3* out = shift.data();
    for_each_hold(holds_, [=] PL_KERNEL(Index, const Hold& hold) {
        assign(hold, poses[hold.support].displacement(rest.load(hold.node)) - now[hold.node], out);
    });
}

void Supports::record(const solve::Vector& net, double duration, double carry) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    const Vec3* force = net.data();
    Wrench *latest = latest_.data(), *sums = sums_.data();
    for_each_hold(holds_, [=] PL_KERNEL(Index i, const Hold& hold) {
        const Wrench now =
            about(poses[hold.support].pivot(), nodes.position(hold.node), along(hold.axes, -force[hold.node]));
        latest[i] = duration * now + carry * latest[i];
        sums[i] = sums[i] + latest[i];
    });
}

void Supports::steer(double step, solve::Vector& x) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    Vec3* copy = x.data();
    Wrench* sums = sums_.data();
    for_each_hold(holds_, [=] PL_KERNEL(Index i, const Hold& hold) {
        const Pose& pose = poses[hold.support];
        const Vec3 rest = nodes.rest.load(hold.node), before = nodes.last_displacement.load(hold.node);
        const Vec3 wanted = pose.displacement(rest);
        Vec3 change;
        for (int axis = 0; axis < 3; ++axis) {
            if ((hold.axes >> axis & 1) != 0) {
                const double speed = (wanted[axis] - before[axis]) / step;
                change[axis] = speed - nodes.velocity.row(axis).load(hold.node);
                nodes.velocity.row(axis).store(hold.node, speed);
                nodes.displacement.row(axis).store(hold.node, wanted[axis]);
            }
        }
        assign(hold, wanted, copy);
        sums[i] = sums[i] + about(pose.pivot(), rest + before, nodes.mass.load(hold.node) * change);
    });
}

void Supports::absorb(const solve::Vector& force, double duration) {
    const Pose* poses = poses_.data();
    const Nodes nodes = nodes_;
    const Vec3* forces = force.data();
    Wrench* sums = sums_.data();
    for_each_hold(holds_, [=] PL_KERNEL(Index i, const Hold& hold) {
        const Vec3 impulse = along(hold.axes, -duration * forces[hold.node]);
        for (int axis = 0; axis < 3; ++axis) {
            if ((hold.axes >> axis & 1) != 0) {
                *nodes.velocity.row(axis).address(hold.node) += impulse[axis] / nodes.mass.load(hold.node);
            }
        }
        sums[i] = sums[i] + about(poses[hold.support].pivot(), nodes.position(hold.node), impulse);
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

void Supports::keep(const Archive& archive) {
    const auto describe = [](Wrench& wrench, Columns& column) {
        column("linear", wrench.linear);
        column("angular", wrench.angular);
    };
    archive.table("latest", latest_, describe);
    archive.table("sums", sums_, describe);
}

} // namespace pl::fem
