// Sums the contact impulses between each two parts.
#pragma once

#include "collision/pair.h"
#include "field/archive.h"
#include "math/peak_force.h"

#include <map>

namespace pl::collision {

class ImpulseAccumulator {
public:
    /// The lower index first.
    using Parts = std::pair<Index, Index>;

    /// What the part with the higher index exerts on the other, and its moment about the higher one's pivot.
    struct Entry {
        Vec3 linear, angular;
    };

    explicit ImpulseAccumulator(Index bodies) : bodies_(bodies) {}

    /// Adds to the forces of the current time step. The mesh is in host memory.
    void add(std::span<const Pair> pairs, const CollisionMeshView& mesh);
    /// See dynamics::Term::accept.
    void end_step(double duration, double carry);

    /// The impulses since the last call or, after a static step, the forces.
    std::map<Parts, Entry> take();

    /// A collider's force, on all the bodies together, is reported under its own index twice.
    Parts reported_as(const Parts& parts) const {
        return parts.second < bodies_ ? parts : Parts{parts.second, parts.second};
    }

    /// The peaks are of the mean forces between these calls.
    void sample_forces(double since, double time);
    /// Since the last call, by `reported_as`.
    std::map<Parts, Vec3> take_peak_forces();

    void serialize(const Archive& archive);

private:
    std::map<Parts, Vec3> totals() const;

    Index bodies_;
    std::map<Parts, Entry> forces_, latest_, sums_;
    std::map<Parts, PeakForce> peaks_;
    double greatest_ = 0; ///< The largest impulse so far.
};

} // namespace pl::collision
