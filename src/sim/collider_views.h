#pragma once

#include "field/archive.h"
#include "geometry/surface_of.h"
#include "pliant/snapshot.h"
#include "sim/steering.h"

#include <map>

namespace pl {

/// The surfaces of a scene's moving colliders, for pictures.
class ColliderViews {
public:
    /// The bodies of the first snapshot decide how much of a plane is shown.
    void add_to(Snapshot& snapshot, const Scene& scene, const Steering& steering);
    void serialize(const Archive& archive);

private:
    Bounds bounds_; ///< Empty before that.
    std::map<std::size_t, Surface> at_rest_;
};

/// The surfaces of the colliders that never move, and nothing else.
Snapshot scenery_of(const Snapshot& first, const Scene& scene);

} // namespace pl
