#pragma once

#include "field/archive.h"
#include "geometry/surface_of.h"
#include "pliant/scene.h"
#include "pliant/snapshot.h"

#include <map>

namespace pl {

/// The surfaces of a scene's moving colliders, for pictures.
class ColliderViews {
public:
    /// The bodies of the first snapshot decide how much of a plane is shown.
    void add_to(Snapshot& snapshot, const Scene& scene);
    void keep(const Archive& archive);

private:
    Bounds bounds_; ///< Empty before that.
    std::map<std::size_t, Surface> at_rest_;
};

} // namespace pl
