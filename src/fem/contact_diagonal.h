// What contact adds to the diagonal of a body's tangent, for its preconditioners.
#pragma once

#include "solve/vectors.h"

namespace pl::fem {

class ContactDiagonal {
public:
    explicit ContactDiagonal(Executor& executor) : blocks_(executor) {}

    /// Takes `blocks` plus `stabilisation` times the identity, unless they differ little from those that it has, beside
    /// `typical`: the stiffness that a node has without them. Returns whether it did.
    bool follow(const Mat3* blocks, Index count, double stabilisation, double typical, Scratch& scratch);
    /// Returns whether there were any.
    bool clear();

    /// Null if there are none.
    const Mat3* blocks() const { return blocks_.size() > 0 ? blocks_.data() : nullptr; }

private:
    Buffer<Mat3> blocks_;
    double stabilisation_ = 0;
};

} // namespace pl::fem
