// One joint: the coordinates of its body in the frame that the other one carries, and the constraints on them.
#pragma once

#include "constraints/multiplier.h"
#include "pliant/base/integers.h"
#include "pliant/joint.h"
#include "rigid/body.h"

#include <limits>
#include <numbers>

namespace pl::constraints {

/// Three translations along the joint's axes, and then three rotations about them. The first axis is the joint's own.
constexpr int coordinate_count = 6, first_rotation = 3;

/// Each coordinate may be locked. These constraints act on the free one of a hinge or a slider.
enum Row { low_limit = coordinate_count, high_limit, dry_friction, servo, row_count };

/// The frame of a joint that one of its bodies carries, at the start.
struct JointSide {
    Index body = max_items; ///< The world has none.
    Vec3 point, arm;        ///< The arm is from the centre of mass.
    Mat3 axes;              ///< One in each row.
};

struct Coordinates {
    double values[coordinate_count];
    Wrench gradients[coordinate_count][2]; ///< With respect to the translation and the rotation of each side.
    Vec3 arm;                              ///< Of the first side.
};

/// Angles are in radians.
struct Joint {
    /// How far a redundant constraint may miss, as a share of `size`. Rounded coordinates leave a loop such a misfit.
    static constexpr double play = 1e-3;

    JointType type = JointType::fixed;
    JointSide sides[2]{}; ///< Its body, and the other.
    double start = 0;     ///< Its position at the start.
    double low = -HUGE_VAL, high = HUGE_VAL;
    double damping = 0, friction = 0;
    Index leader = max_items; ///< The joint that it mimics.
    double multiplier = 1, offset = 0;
    double mass = 0, size = 0; ///< Of all the bodies that joints connect it to.
    double least_stiffness = 0;
    unsigned redundant = 0; ///< A bit for each coordinate that the other joints of its loops leave no freedom.

    /// Its position, if it is a hinge or a slider.
    PL_HD int free_coordinate() const { return type == JointType::hinge ? int{first_rotation} : 0; }
    PL_HD bool has_position() const { return type == JointType::hinge || type == JointType::slider; }
    PL_HD int coordinate_of(int row) const { return row < coordinate_count ? row : free_coordinate(); }
    PL_HD bool locks(int coordinate) const {
        return type == JointType::ball ? coordinate < first_rotation
                                       : !has_position() || coordinate != free_coordinate();
    }
    PL_HD bool is_redundant(int row) const { return (redundant >> row & 1U) != 0 && locks(row); }
    PL_HD bool is_within_play(int coordinate, double error) const {
        return abs(error) * lever(coordinate) <= play * size;
    }
    /// How far a unit of the coordinate moves the bodies.
    PL_HD double lever(int coordinate) const { return coordinate < first_rotation ? 1 : size; }

    /// The angle about the axis is the one nearest to `twist`, so it never wraps.
    PL_HD Coordinates coordinates(const rigid::Pose (&poses)[2], double twist) const {
        Vec3 arms[2], apart = sides[0].point - sides[1].point;
        Mat3 axes[2];
        for (int s = 0; s < 2; ++s) {
            const Mat3 turn = poses[s].orientation.change();
            const Vec3 swing = turn * sides[s].arm;
            arms[s] = sides[s].arm + swing;
            apart += (s == 0 ? 1.0 : -1.0) * (poses[s].displacement + swing);
            axes[s] = sides[s].axes + sides[s].axes * transpose(turn);
        }
        Coordinates found{};
        found.arm = arms[0];
        for (int a = 0; a < 3; ++a) {
            const Vec3 axis = axes[1][a];
            found.values[a] = dot(axis, apart);
            found.gradients[a][0] = {axis, cross(arms[0], axis)};
            found.gradients[a][1] = {-axis, cross(axis, arms[1] + apart)};
            const Vec3 about = a == 0 || type == JointType::ball ? axis : cross(axes[0].x, axis);
            found.values[first_rotation + a] = dot(axes[0].x, axis);
            found.gradients[first_rotation + a][0].angular = about;
            found.gradients[first_rotation + a][1].angular = -about;
        }
        const double angle = std::atan2(dot(axes[0].y, axes[1].z), dot(axes[0].y, axes[1].y));
        constexpr double whole = 2 * std::numbers::pi;
        found.values[first_rotation] = angle + whole * floor((twist - angle) / whole + 0.5);
        return found;
    }
};

/// What a joint's drive asks for in one time step.
struct DriveValue {
    bool has_target = false;
    bool relative = false;         ///< Whether the target is from the position at the start of the step.
    double target = 0, before = 0; ///< `before` is the target of the last step.
    double force = 0, max_force = HUGE_VAL;
};

/// At the end of a time step.
struct JointState {
    double position = 0;
    double drive_error = 0; ///< That a velocity drive has yet to make up. It is zero at its greatest force.
    Vec3 move;              ///< Of the position in that step. For a ball joint it is the rotation, in the scene's axes.
    Multiplier multipliers[row_count];
    double drive_impulse = 0, drive_impulse_sum = 0;
    Wrench impulse, impulse_sum; ///< On its body, about its point: in that step, and since they were last read.
};

/// At one Newton iterate.
struct JointIterate {
    rigid::Pose poses[2];
    Coordinates now;
    double predicted[coordinate_count]; ///< By the whole of the linearised Newton step.
    Vec3 move;
    Multiplier multipliers[row_count];
    double row_forces[row_count];
    double forces[coordinate_count];
    double steady_forces[coordinate_count]; ///< Without the passing part that the error of an iterate causes.
    double stiffnesses[coordinate_count];
    double servo_stiffness;
    double drive_error;
    unsigned beyond_play; ///< A bit for each redundant constraint that has been so in this time step.
    bool violated;
};

/// A joint in one time step.
struct JointStep {
    /// A drive that has fallen behind keeps this much of its lag at each step. At its full force it would overshoot.
    static constexpr double kept_lag = 0.8;
    /// The penalty stiffness, relative to that of the bodies' inertia, and to that of their loads. A static body may
    /// have to swing far, and a stiffer penalty would shorten each Newton step along that arc.
    static constexpr double penalty_factor = 1e3, static_penalty_factor = 20;

    const Joint& joint;
    const JointState& start;
    const DriveValue& drive;
    const dynamics::Step& step;
    double typical_force;

    PL_HD Constraint constraint(int row, double reach) const {
        const double lever = joint.lever(joint.coordinate_of(row));
        Constraint own;
        const bool exists = row < coordinate_count ? joint.locks(row)
                            : row == low_limit     ? joint.low > -HUGE_VAL
                            : row == high_limit    ? joint.high < HUGE_VAL
                            : row == dry_friction  ? joint.friction > 0
                                                   : drive.has_target || joint.leader != max_items;
        own.stiffness = exists ? (step.length > 0 ? penalty_factor : static_penalty_factor) * lever * lever *
                                     (step.inertia() * joint.mass + typical_force / joint.size)
                               : 0;
        own.stiffness = exists ? max(own.stiffness, joint.least_stiffness * lever * lever) : 0;
        own.rounding =
            4 * std::numeric_limits<double>::epsilon() * ((joint.size + reach) / lever + abs(start.position));
        const double most = row == dry_friction ? joint.friction : row == servo ? drive.max_force : HUGE_VAL;
        own.low = row == low_limit ? 0 : -most;
        own.high = row == high_limit ? 0 : most;
        return own;
    }

    /// `leader` is the position of the joint that it mimics.
    PL_HD double error(int row, const double* coordinates, double leader) const {
        const double value = coordinates[joint.coordinate_of(row)];
        if (row != servo) {
            return value - (row == low_limit      ? joint.low
                            : row == high_limit   ? joint.high
                            : row == dry_friction ? start.position
                                                  : 0);
        }
        if (joint.leader != max_items) {
            return value - joint.multiplier * leader - joint.offset;
        }
        const double lag =
            step.length > 0 && drive.max_force < HUGE_VAL ? start.position - within_limits(drive.before) : 0;
        return value - (drive.relative ? within_limits(start.position - start.drive_error + drive.target)
                                       : within_limits(drive.target) + kept_lag * lag);
    }

    PL_HD double within_limits(double position) const { return min(max(position, joint.low), joint.high); }
};

} // namespace pl::constraints
