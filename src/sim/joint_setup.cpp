#include "sim/joint_setup.h"

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "constraints/loops.h"
#include "geometry/across.h"
#include "pliant/error.h"

#include <algorithm>

namespace pl {
namespace {

using constraints::Joint;
using constraints::JointSetup;

JointSetup joint_as_drawn(const Scene& scene, const JointDef& def, std::span<const rigid::BodySetup> bodies) {
    const double unit = unit_of(def);
    JointSetup setup{.label = "joint " + quote(def.name),
                     .joint = {.type = def.type, .damping = def.damping, .friction = def.friction}};
    Joint& joint = setup.joint;
    const auto place_of = [&](BodyId id) { return static_cast<Index>(scene.bodies()[id.index].index); };
    const Vec3 axis = normalized(def.axis.value_or(Vec3{1, 0, 0})), across = across_from(axis);
    joint.sides[0] = {place_of(def.body),
                      def.point.value_or(bodies[place_of(def.body)].center),
                      {},
                      {axis, across, cross(axis, across)}};
    joint.sides[1] = joint.sides[0];
    joint.sides[1].body = def.other ? place_of(*def.other) : max_items;
    if (def.limits) {
        joint.low = unit * (*def.limits)[0];
        joint.high = unit * (*def.limits)[1];
    }
    if (def.drive) {
        setup.drive = converted(*def.drive, def);
    }
    if (def.mimic) {
        joint.leader = static_cast<Index>(def.mimic->joint.index);
        joint.multiplier = def.mimic->multiplier * unit / unit_of(scene.joints()[joint.leader]);
        joint.offset = unit * def.mimic->offset;
    }
    return setup;
}

/// A static analysis ramps a drive up to its first position, as it does a load.
double start_of(const JointSetup& setup, std::span<const JointSetup> earlier, bool has_inertia) {
    const Joint& joint = setup.joint;
    if (joint.leader != max_items) {
        return joint.multiplier * earlier[joint.leader].joint.start + joint.offset;
    }
    const bool is_placed = has_inertia && setup.drive && setup.drive->kind == Drive::Kind::position;
    return std::clamp(is_placed ? setup.drive->value.at(0) : 0, joint.low, joint.high);
}

/// `first`, and then `second`.
Affine composed(const Affine& first, const Affine& second) {
    return {second.linear * first.linear, second(first.offset)};
}

Affine motion_of(const Joint& joint, double position) {
    const constraints::JointSide& side = joint.sides[0];
    if (joint.type != JointType::hinge) {
        return {.offset = position * side.axes.x};
    }
    const Mat3 change = rotation_change(side.axes.x, position * 180 / std::numbers::pi);
    return {add_diagonal(change, 1.0), -(change * side.point)};
}

/// Outward along a spanning tree. The world is the last.
std::vector<Affine> place_bodies(std::span<const JointSetup> joints, Index world) {
    std::vector<Affine> starts(world + 1);
    for (const Index end : constraints::spanning_tree(joints, world)) {
        const Joint& joint = joints[end / 2].joint;
        const Index near = min(joint.sides[end % 2].body, world), far = joint.sides[1 - end % 2].body;
        starts[far] = composed(motion_of(joint, end % 2 == 1 ? joint.start : -joint.start), starts[near]);
    }
    return starts;
}

/// Moves the joint's frames with its bodies.
void place_joint(Joint& joint, std::span<const Affine> starts, std::span<const rigid::BodySetup> bodies) {
    for (constraints::JointSide& side : joint.sides) {
        if (side.body != max_items) {
            const Affine& start = starts[side.body];
            side = {side.body, start(side.point), start.linear * (side.point - bodies[side.body].center),
                    side.axes * transpose(start.linear)};
        }
    }
}

/// A joint that closes a loop starts wherever the others have put it.
void settle_start(JointSetup& setup, const JointDef& def) {
    Joint& joint = setup.joint;
    const rigid::Pose at_rest[2];
    const constraints::Coordinates found = joint.coordinates(at_rest, joint.type == JointType::hinge ? joint.start : 0);
    for (int c = 0; c < constraints::coordinate_count; ++c) {
        const bool is_position = joint.has_position() && c == joint.free_coordinate();
        const bool is_given = is_position && (joint.start != 0 || setup.drive);
        if ((joint.locks(c) || is_given) && abs(found.values[c] - (is_position ? joint.start : 0)) * joint.lever(c) >
                                                (joint.is_redundant(c) ? Joint::play : 1e-6) * joint.size) {
            throw InputError(
                "joints." + def.name,
                "it is in a closed loop that comes apart when its joints start at their drives' first positions, "
                "or within their limits; draw the loop as it starts, with every position at 0");
        }
        joint.start = is_position ? found.values[c] : joint.start;
    }
}

Mechanisms mechanisms_of(std::span<const JointSetup> joints, std::span<const rigid::BodySetup> bodies) {
    const auto count = static_cast<Index>(bodies.size());
    DisjointSets welded(count), joined(count);
    std::vector<bool> has_joint(count), is_fixed(count);
    for (const JointSetup& own : joints) {
        const Index body = own.joint.sides[0].body,
                    other = own.joint.sides[1].body != max_items ? own.joint.sides[1].body : body;
        joined.join(body, other);
        welded.join(body, own.joint.type == JointType::fixed ? other : body);
        has_joint[body] = has_joint[other] = true;
    }
    std::vector<Index> welds(count);
    std::ranges::generate(welds, [&, b = Index{0}]() mutable { return welded.find(b++); });
    const Lists members = Lists::group(count, welds, [](Index body) { return body; });
    Mechanisms found{.masses = std::vector<double>(count)};
    for (const JointSetup& own : joints) {
        const Index body = own.joint.sides[0].body, other = own.joint.sides[1].body;
        if (other == max_items) {
            is_fixed[welds[body]] = is_fixed[welds[body]] || own.joint.type == JointType::fixed;
        } else if (welds[body] != welds[other]) {
            for (const Index one : members[welds[body]]) {
                std::ranges::transform(members[welds[other]], std::back_inserter(found.neighbours),
                                       [&](Index two) { return std::pair{one, two}; });
            }
        }
    }
    for (Index b = 0; b < count; ++b) {
        found.groups.push_back(is_fixed[welds[b]] ? 0 : welds[b] + 1);
        found.assemblies.push_back(has_joint[b] ? joined.find(b) + 1 : 0);
        found.masses[joined.find(b)] += found.groups[b] == 0 ? 0 : bodies[b].mass;
    }
    for (Index b = 0; b < count; ++b) {
        found.masses[b] = found.masses[joined.find(b)];
    }
    return found;
}

} // namespace

Drive converted(Drive drive, const JointDef& def) {
    std::vector<Key<double>> keys = drive.value.keys();
    for (Key<double>& key : keys) {
        key.value *= drive.kind == Drive::Kind::force ? 1 : unit_of(def);
    }
    drive.value = Keyed<double>::from_keys(std::move(keys));
    return drive;
}

JointPlan plan_joints(const Scene& scene, std::span<const JointDef> joints, std::span<const rigid::BodySetup> bodies,
                      bool has_inertia) {
    JointPlan plan;
    for (const JointDef& def : joints) {
        JointSetup setup = joint_as_drawn(scene, def, bodies);
        setup.joint.start = start_of(setup, plan.joints, has_inertia);
        plan.joints.push_back(std::move(setup));
    }
    plan.mechanisms = mechanisms_of(plan.joints, bodies);
    const std::vector<Index>& assemblies = plan.mechanisms.assemblies;
    std::vector<Bounds> bounds(bodies.size() + 1);
    std::vector<double> masses(bodies.size() + 1);
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        const Vec3 half = splat(bodies[b].size / 4);
        bounds[assemblies[b]] = bounds[assemblies[b]].with(Bounds{bodies[b].center - half, bodies[b].center + half});
        masses[assemblies[b]] += bodies[b].mass;
    }
    plan.starts = place_bodies(plan.joints, static_cast<Index>(bodies.size()));
    plan.starts.pop_back();
    for (std::size_t j = 0; j < joints.size(); ++j) {
        Joint& joint = plan.joints[j].joint;
        const Index assembly = assemblies[joint.sides[0].body];
        joint.mass = masses[assembly];
        joint.size = length(bounds[assembly].with(joint.sides[0].point).size());
        place_joint(joint, plan.starts, bodies);
    }
    constraints::find_redundant_constraints(plan.joints, assemblies);
    for (std::size_t j = 0; j < joints.size(); ++j) {
        settle_start(plan.joints[j], joints[j]);
    }
    return plan;
}

} // namespace pl
