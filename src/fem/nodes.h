#pragma once

#include "pliant/exec/buffer.h"
#include "pliant/field/view.h"

namespace pl::fem {

/// The view of a body's nodes that kernels use, at the end of its last step.
struct Nodes {
    Index count = 0;
    View<Vec3> rest, displacement, velocity;
    View<Vec3> last_displacement, last_velocity; ///< A step earlier.
    View<double> mass;                           ///< See Elements::measure.

    PL_HD Vec3 position(Index node) const { return rest.load(node) + displacement.load(node); }
};

/// Copies one of those entries to a vector that has room for every node.
void load_all(const View<Vec3>& entry, Buffer<Vec3>& to);

} // namespace pl::fem
