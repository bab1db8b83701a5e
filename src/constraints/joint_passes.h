// The work on one joint, or on the joints of one body, in a Newton iteration.
#pragma once

#include "constraints/joints.h"

namespace pl::constraints {

struct Joints::View {
    const Joint* joints;
    const DriveValue* drives;
    JointState* states;
    JointIterate* iterates;
    const JointIterate* last; ///< Null at the initial guess.
    const rigid::State* bodies;
    ListsView sides_of, followers;
    dynamics::Step step;
    double typical_force;

    PL_HD JointStep of(Index j) const { return {joints[j], states[j], drives[j], step, typical_force}; }

    /// Along each coordinate, with the reactions of the joints that mimic this one.
    PL_HD double force(Index j, int coordinate) const {
        double sum = iterates[j].forces[coordinate];
        for (Index k = followers.starts[j]; k < followers.starts[j + 1] && coordinate == joints[j].free_coordinate();
             ++k) {
            sum -= joints[followers.items[k]].multiplier * iterates[followers.items[k]].row_forces[servo];
        }
        return sum;
    }

    /// On one side, about its centre of mass.
    PL_HD Wrench wrench(Index j, int side) const {
        Wrench sum;
        for (int c = 0; c < coordinate_count; ++c) {
            sum = sum + force(j, c) * iterates[j].now.gradients[c][side];
        }
        return sum;
    }
};

struct MeasureJoint {
    Joints::View view;
    double step_fraction;

    PL_HD void operator()(Index j) const {
        const Joint& joint = view.joints[j];
        JointIterate& own = view.iterates[j];
        Vec3 turn;
        for (int s = 0; s < 2; ++s) {
            const Index body = joint.sides[s].body;
            own.poses[s] = body != max_items ? view.bodies[body].pose : rigid::Pose{};
            turn += body != max_items ? (s == 0 ? 1.0 : -1.0) * view.bodies[body].move.angular : Vec3{};
        }
        const double twist = view.last != nullptr             ? view.last[j].now.values[first_rotation]
                             : joint.type == JointType::hinge ? view.states[j].position
                                                              : 0;
        own.now = joint.coordinates(own.poses, twist);
        own.move =
            joint.has_position() ? Vec3{own.now.values[joint.free_coordinate()] - view.states[j].position, 0, 0} : turn;
        if (view.last == nullptr || step_fraction == 0) {
            return;
        }
        const JointIterate& last = view.last[j];
        for (int c = 0; c < coordinate_count; ++c) {
            own.predicted[c] = last.now.values[c];
        }
        for (int s = 0; s < 2; ++s) {
            const Vec3 move = own.poses[s].displacement - last.poses[s].displacement;
            const Vec3 rotation = (own.poses[s].orientation * last.poses[s].orientation.inverse()).vector();
            for (int c = 0; c < coordinate_count; ++c) {
                const Wrench& gradient = last.now.gradients[c][s];
                own.predicted[c] += (dot(gradient.linear, move) + dot(gradient.angular, rotation)) / step_fraction;
            }
        }
    }
};

struct JointSums {
    double noise = 0; ///< A sum of squares.
    bool infeasible = false;

    PL_HD friend JointSums operator+(const JointSums& a, const JointSums& b) {
        return {a.noise + b.noise, a.infeasible || b.infeasible};
    }
};

struct JointForces {
    Joints::View view;
    double step_fraction;

    /// Damping, and the force of a drive.
    PL_HD void start_forces(Index j) const {
        const Joint& joint = view.joints[j];
        JointIterate& own = view.iterates[j];
        const double stiffness = view.step.length > 0 ? joint.damping / view.step.rate.time : 0;
        const Vec3 drag = -stiffness * (own.move - view.step.rate.carry * view.states[j].move);
        for (int c = 0; c < coordinate_count; ++c) {
            own.stiffnesses[c] = joint.locks(c) ? 0 : stiffness;
            own.forces[c] = joint.locks(c)         ? 0
                            : joint.has_position() ? drag.x + view.drives[j].force
                                                   : dot(drag, own.now.gradients[c][0].angular);
            own.steady_forces[c] = own.forces[c];
        }
    }

    /// A redundant constraint shares the load while it agrees with the others. If Newton steps leave its error as it
    /// is, it cannot be met, and is released. Beyond its play it holds again, for the rest of the time step.
    PL_HD Multiplier updated_redundant(const Constraint& constraint, const Multiplier& own, Index j, int row) const {
        JointIterate& iterate = view.iterates[j];
        const double error = iterate.predicted[row];
        const bool fits = view.joints[j].is_within_play(row, error);
        if (own.side != 0) {
            iterate.beyond_play |= fits ? 0 : 1U << row;
            return fits ? own : Multiplier{};
        }
        const Multiplier next = constraint.updated(own, error, min(step_fraction, 1.0));
        const bool stalls = abs(next.residual) > 100 * constraint.rounding &&
                            abs(next.residual - own.residual) < 0.1 * abs(own.residual);
        return stalls && fits && (iterate.beyond_play >> row & 1U) == 0 ? Multiplier{.side = 1} : next;
    }

    PL_HD JointSums operator()(Index j) const {
        const Joint& joint = view.joints[j];
        JointIterate& own = view.iterates[j];
        const JointStep law = view.of(j);
        const Index leader = joint.leader != max_items ? joint.leader : j;
        const int led = view.joints[leader].free_coordinate();
        const double reach = max(max_norm(own.poses[0].displacement), max_norm(own.poses[1].displacement));
        const bool has_moved = view.last != nullptr && step_fraction > 0;
        start_forces(j);
        JointSums sums;
        own.violated = false;
        own.beyond_play = view.last != nullptr ? view.last[j].beyond_play : 0;
        for (int row = 0; row < row_count; ++row) {
            const Constraint constraint = law.constraint(row, reach);
            Multiplier& multiplier = own.multipliers[row];
            multiplier = view.last != nullptr ? view.last[j].multipliers[row] : view.states[j].multipliers[row];
            if (constraint.stiffness == 0) {
                multiplier = {};
            } else if (joint.is_redundant(row)) {
                multiplier = has_moved ? updated_redundant(constraint, multiplier, j, row) : multiplier;
            } else if (has_moved) {
                multiplier =
                    constraint.updated(multiplier, law.error(row, own.predicted, view.iterates[leader].predicted[led]),
                                       min(step_fraction, 1.0));
            } else if (multiplier.side != 0) { // A program may have changed the bounds.
                const double bound = multiplier.side > 0 ? constraint.high : constraint.low;
                multiplier = std::isfinite(bound) ? Multiplier{bound, multiplier.side, multiplier.boost} : Multiplier{};
            }
            const double error =
                constraint.stiffness > 0 ? law.error(row, own.now.values, view.iterates[leader].now.values[led]) : 0;
            const int c = joint.coordinate_of(row);
            own.row_forces[row] = constraint.force(multiplier, error);
            own.forces[c] += own.row_forces[row];
            own.steady_forces[c] += multiplier.value;
            own.stiffnesses[c] += constraint.stiffness_with(multiplier);
            own.servo_stiffness = constraint.stiffness_with(multiplier); // That row is the last.
            own.drive_error = multiplier.side == 0 ? error : 0;
            own.violated =
                own.violated || constraint.is_violated(multiplier, error, view.typical_force * joint.lever(c),
                                                       joint.size / joint.lever(c));
            const double noise = constraint.noise(multiplier) / joint.lever(c);
            const bool changes_side = joint.is_redundant(row)
                                          ? multiplier.side != 0 && !joint.is_within_play(row, error)
                                          : constraint.side_for(multiplier, error) != multiplier.side;
            sums = sums + JointSums{noise * noise, own.violated || changes_side};
        }
        return sums;
    }
};

struct GatherJointForces {
    Joints::View view;
    Vec3* to;

    PL_HD void operator()(Index b) const {
        for (Index k = view.sides_of.starts[b]; k < view.sides_of.starts[b + 1]; ++k) {
            const Wrench wrench = view.wrench(view.sides_of.items[k] / 2, static_cast<int>(view.sides_of.items[k] % 2));
            to[2 * b] += wrench.linear;
            to[2 * b + 1] += wrench.angular;
        }
    }
};

/// By finite differences, which are close enough for a tangent.
struct FindGeometricStiffness {
    Joints::View view;
    GeometricStiffness* found;

    PL_HD void operator()(Index j) const {
        const Joint& joint = view.joints[j];
        const JointIterate& own = view.iterates[j];
        for (int column = 0; column < 12; ++column) {
            const int side = column / 6;
            const bool turns = column % 6 >= 3;
            const double distance = turns ? 1e-7 : 1e-7 * joint.size;
            Vec3 nudge;
            nudge[column % 3] = distance;
            rigid::Pose poses[2] = {own.poses[0], own.poses[1]};
            poses[side] = poses[side].moved(turns ? Vec3{} : nudge, turns ? nudge : Vec3{});
            const Coordinates there = joint.coordinates(poses, 0);
            for (int s = 0; s < 2; ++s) {
                Wrench change;
                for (int c = 0; c < coordinate_count; ++c) {
                    change = change + (own.steady_forces[c] / distance) *
                                          (own.now.gradients[c][s] + -1.0 * there.gradients[c][s]);
                }
                found[j].blocks[column / 3][2 * s][column % 3] = change.linear;
                found[j].blocks[column / 3][2 * s + 1][column % 3] = change.angular;
            }
        }
    }
};

/// Fills a body's two rows of the tangent, and adds them to the preconditioner's.
struct AssembleJointRows {
    Joints::View view;
    const GeometricStiffness* geometric;
    linalg::BlockRows tangent;
    dynamics::Blocks blocks;
    Index first_point;

    /// Adds the stiffness between a gradient of body b and a coordinate of joint j.
    PL_HD void couple(Index b, const Wrench& gradient, double stiffness, Index j, int coordinate) const {
        for (int s = 0; s < 2 && stiffness != 0; ++s) {
            const Index other = view.joints[j].sides[s].body;
            const Wrench& far = view.iterates[j].now.gradients[coordinate][s];
            for (Index k = 0; k < 4 && other != max_items; ++k) {
                Mat3& block = tangent.at(2 * b + k / 2, 2 * other + k % 2);
                block = block + outer(stiffness * (k < 2 ? gradient.linear : gradient.angular),
                                      k % 2 == 0 ? far.linear : far.angular);
            }
        }
    }

    PL_HD void add_side(Index b, Index j, int side) const {
        const Joint& joint = view.joints[j];
        const JointIterate& own = view.iterates[j];
        for (int c = 0; c < coordinate_count; ++c) {
            couple(b, own.now.gradients[c][side], own.stiffnesses[c], j, c);
        }
        const Wrench& along = own.now.gradients[joint.free_coordinate()][side];
        if (joint.leader != max_items) {
            couple(b, along, -joint.multiplier * own.servo_stiffness, joint.leader,
                   view.joints[joint.leader].free_coordinate());
        }
        for (Index k = view.followers.starts[j]; k < view.followers.starts[j + 1]; ++k) {
            const Index f = view.followers.items[k];
            const double multiplier = view.joints[f].multiplier,
                         stiffness = multiplier * view.iterates[f].servo_stiffness;
            couple(b, along, multiplier * stiffness, j, joint.free_coordinate());
            couple(b, along, -stiffness, f, view.joints[f].free_coordinate());
        }
        for (int k = 0; k < 8; ++k) {
            const int row = 2 * side + k / 4, column = k % 4;
            if (const Index other = joint.sides[column / 2].body; other != max_items) {
                Mat3& block = tangent.at(2 * b + row % 2, 2 * other + column % 2);
                block = block + 0.5 * (geometric[j].blocks[row][column] + transpose(geometric[j].blocks[column][row]));
            }
        }
    }

    PL_HD void operator()(Index b) const {
        tangent.clear(2 * b);
        tangent.clear(2 * b + 1);
        for (Index k = view.sides_of.starts[b]; k < view.sides_of.starts[b + 1]; ++k) {
            add_side(b, view.sides_of.items[k] / 2, static_cast<int>(view.sides_of.items[k] % 2));
        }
        for (Index row = 2 * b; row < 2 * b + 2 && view.sides_of.starts[b] < view.sides_of.starts[b + 1]; ++row) {
            const dynamics::CarriedPoint& own = blocks.of(first_point + row);
            for (Index k = tangent.starts[row]; k < tangent.starts[row + 1]; ++k) {
                const dynamics::CarriedPoint& other = blocks.of(first_point + tangent.columns[k]);
                blocks.add(own.frame, other.frame, own.jacobian(), tangent.blocks[k] * other.jacobian());
            }
        }
    }
};

struct AddJointProduct {
    linalg::BlockRows tangent;
    const Vec3* x;
    Vec3* to;

    PL_HD void operator()(Index row) const {
        for (Index k = tangent.starts[row]; k < tangent.starts[row + 1]; ++k) {
            to[row] += tangent.blocks[k] * x[tangent.columns[k]];
        }
    }
};

} // namespace pl::constraints
