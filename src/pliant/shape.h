// The solid shapes of bodies and colliders.
#pragma once

#include "pliant/mesh.h"

#include <concepts>
#include <utility>
#include <variant>

namespace pl {

struct Box {
    Vec3 min{}, max{};
};

struct Sphere {
    Vec3 center{};
    double radius = 0;
};

struct Cylinder {
    Vec3 from{}, to{};
    double radius = 0;
};

/// Solid behind its normal.
struct Plane {
    Vec3 point{};
    Vec3 normal{0, 1, 0};
};

/// By the right-hand rule.
struct Rotation {
    Vec3 axis{0, 0, 1};
    double degrees = 0;
    Vec3 about{};
};

/// Scales about the origin, then rotates, then translates.
struct Transform {
    Vec3 scale{1, 1, 1};
    Rotation rotate{};
    Vec3 translate{};
};

/// A form alone, `pl::Sphere{...}`, or a form and a transform, `{mesh, {.translate = {0, 1, 0}}}`.
struct Shape {
    using Form = std::variant<Box, Sphere, Cylinder, Plane, Mesh>;

    Form form;
    Transform transform;

    Shape() = default;
    template <std::convertible_to<Form> F>
    Shape(F untransformed, const Transform& placement = {}) : form(std::move(untransformed)), transform(placement) {}
};

} // namespace pl
