// The volume of shapes and its moments, which give a rigid body its mass and its inertia.
#pragma once

#include "pliant/shape.h"

namespace pl {

/// For a density of 1.
struct MassProperties {
    double volume = 0;
    Vec3 center;
    Mat3 inertia; ///< About the centre.
};

/// Of the shapes' union. None is a plane. They are exact, but for where shapes overlap, which takes this many samples.
MassProperties mass_properties_of(std::span<const Shape> shapes, int samples);

} // namespace pl
