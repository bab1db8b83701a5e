// What the tests of rigid bodies, joints and ties share.
#pragma once

#include "collision/blocks.h"

#include <numbers>

constexpr double degree = std::numbers::pi / 180;
constexpr pl::Vec3 downward{0, -g, 0}, along_x{1, 0, 0}, along_y{0, 1, 0}, along_z{0, 0, 1};
constexpr pl::JointId first_joint{0};
constexpr pl::TieId first_tie{0};
/// At a density of 1000 it has a mass of 0.2, and this moment of inertia about the z axis.
constexpr pl::Box half_metre_bar{{0, -0.01, -0.01}, {0.5, 0.01, 0.01}};
constexpr double bar_inertia = 0.2 * (0.25 / 3 + 0.0004 / 12);

inline pl::RigidDef hard(const std::string& name, const pl::Shape& shape, double density = 1000) {
    return {.name = name, .shapes = {shape}, .density = density};
}

inline pl::JointDef hinge(const std::string& name, pl::BodyId body, const pl::Vec3& point = {},
                          std::optional<pl::BodyId> other = {}) {
    return {.name = name, .type = pl::JointType::hinge, .body = body, .other = other, .point = point, .axis = along_z};
}

inline pl::JointDef slider(const std::string& name, pl::BodyId body, const pl::Vec3& axis) {
    return {.name = name, .type = pl::JointType::slider, .body = body, .axis = axis};
}

/// Gravity on a floor that is tilted down toward x.
inline pl::Vec3 tilted(double degrees) {
    return {g * std::sin(degrees * degree), -g * std::cos(degrees * degree), 0};
}
