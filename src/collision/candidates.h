// The broad phase: lists the pairs that could touch. A list is reused until some vertex leaves its search margin.
#pragma once

#include "collision/tree.h"

namespace pl::collision {

class Candidates {
public:
    /// The mesh must outlive it.
    Candidates(const CollisionMesh& mesh, Scratch& scratch);

    /// Every pair that comes within the gap during this sweep, and some more, in any order.
    const Buffer<PairKey>& along(const Sweep& sweep);
    void drop_cache() { from_.reset(0); }

private:
    bool covers(const Sweep& sweep) const;
    void search(const Sweep& sweep);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    Tree tree_;
    Buffer<Vec3> from_, to_; ///< The sweep of the last search.
    Buffer<PairKey> keys_;
};

} // namespace pl::collision
