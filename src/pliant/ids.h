// Handles to the parts of a scene. They also name the same parts in a simulation made from it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pl {

template <class Tag>
struct Id {
    std::size_t index = SIZE_MAX; ///< The part's place among its kind, in the order they were added.

    bool operator==(const Id&) const = default;
};

using BodyId = Id<struct BodyTag>;
using ColliderId = Id<struct ColliderTag>;
using SupportId = Id<struct SupportTag>;
using LoadId = Id<struct LoadTag>;
using SinkId = Id<struct SinkTag>;
using ProbeId = Id<struct ProbeTag>;
using JointId = Id<struct JointTag>;
using TieId = Id<struct TieTag>;

} // namespace pl
