// The materials of a scene's bodies.
#pragma once

#include "pliant/scene.h"

namespace pl {

struct BodyMaterial {
    BodyId body;
    const Material* material; ///< In the scene.
};

/// One for each body that deforms, in the order of their ids, or one for each set of a solid that has several.
std::vector<BodyMaterial> materials_of(const Scene& scene);

bool is_same(const Material& a, const Material& b);

/// The material in the scene's axes: its fibre and sheet, which are given in the shape's axes, turn with the shape.
Material oriented(Material material, const Transform& transform);

} // namespace pl
