// Projected Gauss-Seidel for the contact forces between free frames, as in nonsmooth contact dynamics.
//
// Each pair in turn takes the force that meets its own law, so contacts open, close and slip where they are, with no
// line search over the whole pile. A pair is visited only while one of its frames is moving.
#pragma once

#include "collision/colouring.h"
#include "collision/gaps.h"
#include "collision/linear_pair.h"
#include "dynamics/blocks.h"
#include "dynamics/term.h"
#include "pliant/exec/scratch.h"

namespace pl::collision {

struct FrameMotion {
    Vec3 linear, angular;
    double linear_compliance;
    Mat3 angular_compliance;
};

/// A pair, as a function of its frames' increments.
struct FrameRow : LinearPair {
    Vec3 arms[2]; ///< Crossed with a frame's rotation, each gives its part of the relative displacement.
};

class GaussSeidel {
public:
    /// The mesh must outlive it.
    GaussSeidel(const CollisionMesh& mesh, Scratch& scratch);

    /// Finds the increment of the frames' unknowns that balances `residual`, with the pairs' gaps linearised. It leaves
    /// each pair's new force and friction limit in it. `blocks` has the frames' own tangents, and they carry every
    /// body's vertices.
    dynamics::Sweeps solve(Buffer<Pair>& pairs, const GapsView& gaps, const dynamics::Blocks& blocks,
                           const linalg::Vector& residual, linalg::Vector& increment, int most_sweeps);
    /// Whether that increment moves each vertex.
    const std::uint8_t* moved() const { return moved_.data(); }

private:
    void colour(const Buffer<Pair>& pairs, const dynamics::Blocks& blocks);
    /// Makes the sweeps of these numbers over some rows, which are listed in order.
    void sweep(const Index* listed, Index count, int first, int last);

    const CollisionMesh* mesh_;
    Scratch* scratch_;
    Buffer<FrameMotion> motions_;
    Buffer<int> moved_in_; ///< The last sweep that moved each frame: 0 if only its residual has, and -1 if nothing has.
    Buffer<Index> order_;  ///< The pair of each row. Rows are in the order of their colours.
    std::vector<Index> colour_starts_;
    Buffer<FramePair> frames_;
    Buffer<FrameRow> rows_;
    Buffer<std::uint8_t> unmet_; ///< Whether each pair's gap is out of bounds.
    Buffer<std::uint8_t> ready_; ///< Whether each row has been linearised.
    Buffer<std::uint8_t> moved_;
};

} // namespace pl::collision
