#pragma once

#include "io/urdf/description.h"

namespace pl::urdf {

/// How a robot's links and joints refer to each other, by their places in its description.
struct LinkTree {
    /// Throws InputError unless the links make one tree, and each mimic joint leads to a hinge or a slider.
    explicit LinkTree(const Description& robot);

    std::vector<std::size_t> links;                      ///< The root first, and each link after its parent.
    std::vector<std::optional<std::size_t>> joint_above; ///< Of each link.
    std::vector<std::size_t> joints;                     ///< Each after the one that it mimics.
    std::vector<std::size_t> parent, child;              ///< Of each joint.
    std::vector<std::optional<std::size_t>> mimicked;    ///< By each joint.
};

} // namespace pl::urdf
