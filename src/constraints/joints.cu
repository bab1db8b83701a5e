#include "constraints/joints.h"

#include "constraints/joint_passes.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::constraints {
namespace {

Lists sides_of_bodies(std::span<const JointSetup> joints, Index count) {
    std::vector<Index> bodies;
    for (const JointSetup& own : joints) {
        bodies.insert(bodies.end(), {own.joint.sides[0].body, own.joint.sides[1].body});
    }
    return Lists::group(count, bodies, [](Index item) { return item; });
}

Lists followers_of(std::span<const JointSetup> joints) {
    std::vector<Index> leaders;
    for (const JointSetup& own : joints) {
        leaders.push_back(own.joint.leader);
    }
    return Lists::group(joints.size(), leaders, [](Index joint) { return joint; });
}

/// A drive's value is linear between the two, since no step passes a key.
DriveValue drive_between(const JointSetup& setup, const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) {
    if (!setup.drive) {
        return {};
    }
    const auto& [kind, value, max_force] = *setup.drive;
    if (kind == Drive::Kind::force) {
        return {.force = to.load_factor * value.at(to.time)};
    }
    const auto position = [&](const dynamics::LoadPoint& at) {
        return std::lerp(setup.joint.start, value.at(at.time), at.load_factor);
    };
    const bool relative = kind == Drive::Kind::velocity;
    return {
        true,           relative, relative ? (to.time - from.time) * value.at((from.time + to.time) / 2) : position(to),
        position(from), 0,        max_force.value_or(HUGE_VAL)};
}

/// Of drives, damping and friction. The other constraints do none, or only take energy away.
struct JointWork {
    Joints::View view;

    PL_HD double operator()(Index j) const {
        const JointIterate& own = view.iterates[j];
        const double of_limits = own.row_forces[low_limit] + own.row_forces[high_limit];
        return view.joints[j].has_position()
                   ? (view.force(j, view.joints[j].free_coordinate()) - of_limits) * own.move.x
                   : 0;
    }
};

struct HitsLimit {
    Joints::View view;

    PL_HD Index operator()(Index j) const {
        const auto hits = [&](int row) {
            return view.iterates[j].row_forces[row] != 0 && view.states[j].multipliers[row].value == 0;
        };
        return hits(low_limit) || hits(high_limit) ? 1 : 0;
    }
};

struct AcceptJoint {
    Joints::View view;
    dynamics::ImpulseRule rule;

    PL_HD void operator()(Index j) const {
        const Joint& joint = view.joints[j];
        const JointIterate& own = view.iterates[j];
        JointState& state = view.states[j];
        const Quaternion turn = own.poses[0].orientation * own.poses[1].orientation.inverse();
        state.position = joint.has_position()            ? own.now.values[joint.free_coordinate()]
                         : joint.type == JointType::ball ? 2 * std::atan2(length(turn.v), abs(turn.w))
                                                         : 0;
        state.move = own.move;
        state.drive_error = own.drive_error;
        for (int row = 0; row < row_count; ++row) {
            state.multipliers[row] = {own.row_forces[row], own.multipliers[row].side,
                                      max(own.multipliers[row].boost / 2, 1.0)};
        }
        Wrench wrench = view.wrench(j, 0);
        wrench.angular -= cross(own.now.arm, wrench.linear);
        rule.add(wrench, state.impulse, state.impulse_sum);
        rule.add(view.drives[j].force + (view.drives[j].has_target ? own.row_forces[servo] : 0), state.drive_impulse,
                 state.drive_impulse_sum);
    }
};

void describe_joint(JointState& state, Columns& column) {
    column("position", state.position);
    column("move", state.move);
    column("drive_error", state.drive_error);
    double values[row_count], boosts[row_count];
    int sides[row_count];
    for (int row = 0; row < row_count; ++row) {
        values[row] = state.multipliers[row].value;
        sides[row] = state.multipliers[row].side;
        boosts[row] = state.multipliers[row].boost;
    }
    column("multipliers", values);
    column("sides", sides);
    column("boosts", boosts);
    for (int row = 0; row < row_count; ++row) {
        state.multipliers[row] = {values[row], sides[row], boosts[row]};
    }
    column("drive_impulse", state.drive_impulse);
    column("drive_impulse_sum", state.drive_impulse_sum);
    column("impulse", state.impulse.linear);
    column("moment", state.impulse.angular);
    column("impulse_sum", state.impulse_sum.linear);
    column("moment_sum", state.impulse_sum.angular);
}

} // namespace

Lists neighbours_of(std::span<const JointSetup> joints, Index count) {
    Lists cliques;
    for (const JointSetup& own : joints) {
        for (const Joint* joint :
             {&own.joint, own.joint.leader != max_items ? &joints[own.joint.leader].joint : &own.joint}) {
            for (const JointSide& side : joint->sides) {
                if (side.body != max_items) {
                    cliques.items.push_back(side.body);
                }
            }
        }
        cliques.close();
    }
    for (Index body = 0; body < count; ++body) {
        cliques.items.push_back(body);
        cliques.close();
    }
    return linalg::product_pattern(linalg::transposed_pattern(cliques, count), cliques, count);
}

Joints::Joints(std::vector<JointSetup> joints, const rigid::Setup& setup, const rigid::Bodies& bodies,
               Index first_point, std::size_t first_body, bool takes_means, Scratch& scratch)
    : scratch_(&scratch), bodies_(&bodies), setups_(std::move(joints)), first_point_(first_point),
      first_body_(first_body), typical_force_(setup.typical_force), takes_means_(takes_means),
      joints_(scratch.executor()), drives_(scratch.executor()), states_(scratch.executor()),
      iterates_(scratch.executor(), std::vector<JointIterate>(count())), last_(scratch.executor(), count()),
      geometric_(scratch.executor(), count()),
      sides_of_(scratch.executor(), sides_of_bodies(setups_, bodies.view().count)),
      followers_(scratch.executor(), followers_of(setups_)),
      tangent_(scratch.executor(), rigid::pattern_of(setup.neighbours)) {
    std::vector<Joint> all;
    std::vector<JointState> states(count());
    for (const JointSetup& own : setups_) {
        JointState& state = states[all.size()];
        state.position = own.joint.start;
        state.multipliers[low_limit].side = -1;
        state.multipliers[high_limit].side = 1;
        all.push_back(own.joint);
    }
    joints_.upload(all);
    states_.upload(states);
}

Joints::View Joints::view() const {
    return {joints_.data(),
            drives_.data(),
            states_.data(),
            iterates_.data(),
            first_ ? nullptr : last_.data(),
            bodies_->view().trials,
            sides_of_.view(),
            followers_.view(),
            step_,
            typical_force_};
}

double Joints::longest_share(const dynamics::LoadPoint& from, const dynamics::LoadPoint& to) const {
    double turn = 0;
    for (const JointSetup& own : setups_) {
        if (const DriveValue drive = drive_between(own, from, to); own.joint.type == JointType::hinge) {
            turn = max(turn, abs(drive.target - (drive.relative ? 0 : drive.before)));
        }
    }
    return turn > 0 ? most_drive_radians / turn : HUGE_VAL;
}

void Joints::begin(const dynamics::Step& step) {
    step_ = step.with_duration();
    first_ = true;
    std::vector<DriveValue> drives;
    drives.reserve(count());
    for (const JointSetup& own : setups_) {
        drives.push_back(drive_between(own, {time_, 1}, step.to));
    }
    drives_.upload(drives);
}

dynamics::ConstraintStatus Joints::detect(const linalg::Vector& /*x*/, double step_fraction) {
    for_each<Grain::medium>(scratch_->executor(), count(), MeasureJoint{view(), step_fraction});
    const JointSums sums = reduce(*scratch_, count(), JointSums{}, JointForces{view(), step_fraction});
    return {.noise = sqrt(sums.noise), .infeasible = sums.infeasible};
}

void Joints::take_iterate() {
    first_ = false;
    scratch_->executor().copy(last_.data(), iterates_.data(), count() * sizeof(JointIterate));
}

void Joints::add_forces(linalg::Vector& to) {
    for_each<Grain::medium>(scratch_->executor(), bodies_->view().count,
                            GatherJointForces{view(), to.data() + first_point_});
}

void Joints::add_blocks(const dynamics::Blocks& blocks) {
    for_each<Grain::heavy>(scratch_->executor(), count(), FindGeometricStiffness{view(), geometric_.data()});
    for_each<Grain::heavy>(scratch_->executor(), bodies_->view().count,
                           AssembleJointRows{view(), geometric_.data(), tangent_.rows(), blocks, first_point_});
}

void Joints::add_product(const linalg::Vector& x, linalg::Vector& to) {
    for_each(scratch_->executor(), tangent_.size(),
             AddJointProduct{tangent_.rows(), x.data() + first_point_, to.data() + first_point_});
}

dynamics::EnergyChange Joints::energy_change(const dynamics::Step& /*step*/) {
    return {.work = reduce(*scratch_, count(), 0.0, JointWork{view()})};
}

bool Joints::has_inelastic_impact() {
    return reduce(*scratch_, count(), Index{0}, HitsLimit{view()}) > 0;
}

std::optional<dynamics::Culprit> Joints::culprit() const {
    constexpr int most_named = 4;
    std::optional<dynamics::Culprit> found;
    int named = 0;
    for (Index j = 0; const JointIterate& own : iterates_.download()) {
        const JointSetup& setup = setups_[j++];
        // The multiplier of a constraint that cannot be met grows without end, or its stiffness does.
        bool runs_away = false;
        for (int row = 0; row < row_count; ++row) {
            const double typical = typical_force_ * setup.joint.lever(setup.joint.coordinate_of(row));
            runs_away =
                runs_away || own.multipliers[row].boost > 100 || abs(own.multipliers[row].value) > 100 * typical;
        }
        if (own.violated && runs_away && named++ < most_named) {
            found = found ? dynamics::Culprit{found->body, found->against + " and " + setup.label}
                          : dynamics::Culprit{first_body_ + setup.joint.sides[0].body, setup.label};
        }
    }
    return found;
}

void Joints::accept(const dynamics::Step& step) {
    for_each<Grain::medium>(scratch_->executor(), count(),
                            AcceptJoint{view(), dynamics::ImpulseRule(step, takes_means_)});
    time_ = step.to.time;
}

std::vector<JointImpulse> Joints::take_impulses() {
    std::vector<JointState> all = states_.download();
    std::vector<JointImpulse> sums;
    sums.reserve(all.size());
    for (JointState& state : all) {
        sums.push_back({std::exchange(state.impulse_sum, {}), std::exchange(state.drive_impulse_sum, 0)});
    }
    states_.upload(all);
    return sums;
}

void Joints::serialize(const Archive& archive) {
    archive.record("state", [&](Columns& column) { column("time", time_); });
    archive.table("joints", states_, describe_joint);
}

} // namespace pl::constraints
