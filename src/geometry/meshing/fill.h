// Turns a shape into tetrahedra.
#pragma once

#include "pliant/shape.h"

namespace pl {

struct Filling {
    /// It has the face set `surface`. A box also has `x_min` to `z_max`, by its axes before the transform; a cylinder
    /// `from`, `to` and `side`; and a surface with closed cavities `outside` and `cavity`.
    Tetrahedra mesh;
    std::vector<std::string> warnings;
};

/// Roughly how many elements `fill` would make. It is cheap, so that a size that will not fit in memory can be refused.
double estimate_elements(const Shape& shape, double element_size);

/// `shape` is valid and not a Plane; its transform is applied, and `element_size` is measured after it. `order` is 1
/// or 2. Throws InputError, placed at `shape` or `element_size`.
Filling fill(const Shape& shape, double element_size, int order);

/// Gives the nodes and elements that filled a surface the sets that `fill` gives them.
Tetrahedra with_face_sets(Tetrahedra mesh);

} // namespace pl
