// The broad phase: the pairs that could touch. A list serves until some vertex strays beyond its leeway.
#pragma once

#include "contact/tree.h"

namespace pl::contact {

class Candidates {
public:
    /// The surface must outlive it.
    Candidates(const CollisionMesh& mesh, Scratch& scratch);

    /// Every pair that comes within the gap on this way, and some more, in no set order. Walls are left out.
    const Buffer<PairKey>& along(const Sweep& sweep);
    void drop_cache() { from_.reset(0); }

private:
    bool covers(const Sweep& sweep) const;
    void search(const Sweep& sweep);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    Tree tree_;
    Buffer<Vec3> from_, to_; ///< The way that was searched.
    Buffer<PairKey> keys_;
};

} // namespace pl::contact
