// A bounding volume hierarchy over moving faces. It is rebuilt now and then, and otherwise refitted.
#pragma once

#include "collision/collision_mesh.h"
#include "pliant/exec/scratch.h"

namespace pl::collision {

/// The search is repeated when a vertex leaves the searched sweep by more than this fraction of its size.
constexpr double search_margin = 0.12;

/// The positions of the vertices at the start and the end of a straight-line motion.
struct Sweep {
    const Vec3 *from, *to;
};

/// A box that moves with its faces. Unlike a box around the whole sweep, it does not grow with the body's speed.
struct MovingBox {
    static constexpr Index several = max_items, none = max_items - 1;

    Bounds from, to;
    Index part = none; ///< Of its faces.
};

using FacePair = std::array<Index, 2>;

class Tree {
public:
    /// The mesh must outlive it.
    Tree(const CollisionMesh& mesh, Scratch& scratch);

    /// Each pair of faces that is allowed to touch, and may come within the gap plus the two search margins.
    const Buffer<FacePair>& find_pairs(const Sweep& sweep);

private:
    void refit(const Sweep& sweep);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    Index leaves_;        ///< A power of two. Node n has children 2 n and 2 n + 1, and the leaves come last.
    Buffer<Index> faces_; ///< In the order of the leaves: bodies first.
    Buffer<MovingBox> boxes_;
    Buffer<FacePair> pairs_;
    int searches_ = 0;
};

} // namespace pl::collision
