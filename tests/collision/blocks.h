// What the tests of contact share.
#pragma once

#include "fem/solids.h"

constexpr pl::BodyId second_body{1};
constexpr pl::Box cube{{0, 0, 0}, {0.1, 0.1, 0.1}}; ///< Of rubber it weighs 1 kg.

inline pl::ColliderDef floor_with(double friction) {
    return {.name = "floor", .shape = pl::Plane{}, .friction = friction};
}

inline pl::SolidDef block(const std::string& name, const pl::Vec3& at = {}, int order = 1) {
    return {.name = name, .shape = {cube, {.translate = at}}, .material = rubber, .order = order, .element_size = 0.05};
}

/// How many edges of the solids' elements pass through a face that they share no node with.
int crossings(const pl::Snapshot& snapshot);

double lowest(const pl::BodySnapshot& body);
