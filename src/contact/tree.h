// A bounding volume hierarchy over moving faces. It is ordered on the host now and then, and refitted where it lives.
#pragma once

#include "contact/collision_mesh.h"
#include "pliant/exec/scratch.h"

namespace pl::contact {

/// A vertex may stray this share of its size from the way that was searched, before the search must be done again.
constexpr double search_margin = 0.12;

/// The vertices at the two ends of a straight way.
struct Sweep {
    const Vec3 *from, *to;
};

/// It moves with what it holds, so a body's own speed brings its faces no nearer to each other.
struct MovingBox {
    Bounds from, to;
};

using FacePair = std::array<Index, 2>;

class Tree {
public:
    /// The surface must outlive it.
    Tree(const CollisionMesh& mesh, Scratch& scratch);

    /// Each pair of faces that may come within the gap and their leeways, and are allowed to touch.
    const Buffer<FacePair>& find_pairs(const Sweep& sweep);

private:
    void put_in_order(const Vec3* positions);
    void refit(const Sweep& sweep);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    Index leaves_;        ///< A power of two. Node n has children 2 n and 2 n + 1, and the leaves come last.
    Buffer<Index> faces_; ///< In the order of the leaves: bodies first.
    Buffer<MovingBox> boxes_;
    Buffer<FacePair> pairs_;
    int searches_ = 0;
};

} // namespace pl::contact
