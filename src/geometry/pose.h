#pragma once

#include "geometry/affine.h"
#include "math/key_times.h"
#include "pliant/motion.h"

namespace pl {

/// The rigid displacement of a Motion at one time.
struct Pose {
    Mat3 turn; ///< The rotation, less the identity.
    Vec3 about, translate;

    /// `share` of the way from rest to where the motion is at `time`.
    static Pose of(const Motion& motion, double time, double share = 1) {
        const Turn& rotate = motion.rotate;
        return {rotation_change(rotate.axis, share * rotate.degrees.at(time)), rotate.about,
                share * motion.translate.at(time)};
    }

    PL_HD Vec3 displacement(const Vec3& rest) const { return turn * (rest - about) + translate; }
    PL_HD Vec3 at_rest(const Vec3& point) const { return point - translate + (point - pivot()) * turn; }
    /// The point that torques are about.
    PL_HD Vec3 pivot() const { return about + translate; }

    bool operator==(const Pose&) const = default;
};

/// Whether it is ever away from the rest position.
inline bool ever_moves(const Motion& motion) {
    return !is_zero(motion.rotate.degrees) || !is_zero(motion.translate);
}

} // namespace pl
