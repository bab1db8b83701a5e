// Joints between rigid bodies. Their positions are zero as drawn, and right-handed about the axis. A hinge's are in
// degrees, and a slider's are lengths.
#pragma once

#include "pliant/ids.h"
#include "pliant/keyed.h"

#include <array>
#include <optional>
#include <string>

namespace pl {

enum class JointType { fixed, hinge, slider, ball };

/// The motor of a hinge or a slider.
struct Drive {
    enum class Kind { position, velocity, force };

    Kind kind = Kind::position;
    Keyed<double> value{}; ///< A hinge's force is a torque.
    /// The greatest force with which it follows a position or a velocity. By default there is no limit.
    std::optional<double> max_force{};
};

/// Keeps a joint's position at `multiplier` times that of another, plus `offset`, as gears do.
struct Mimic {
    JointId joint{}; ///< A hinge or a slider that was added before.
    double multiplier = 1, offset = 0;
};

struct JointDef {
    std::string name{};
    JointType type = JointType::fixed;
    BodyId body{};
    std::optional<BodyId> other{}; ///< By default, the world.
    std::optional<Vec3> point{};   ///< A hinge and a ball joint need one. By default, the centre of mass of `body`.
    std::optional<Vec3> axis{};    ///< A hinge and a slider need one.
    std::optional<std::array<double, 2>> limits{};
    double damping = 0;  ///< A force for a unit of speed, or a torque for a radian in a unit of time.
    double friction = 0; ///< The force or torque of dry friction, in a hinge or a slider.
    std::optional<Drive> drive{};
    std::optional<Mimic> mimic{};
};

} // namespace pl
