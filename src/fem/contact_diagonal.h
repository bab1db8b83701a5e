// What contact adds to the diagonal of a body's tangent, for its preconditioners.
#pragma once

#include "linalg/vectors.h"

namespace pl::fem {

class ContactDiagonal {
public:
    explicit ContactDiagonal(Executor& executor) : blocks_(executor) {}

    /// Stores `blocks`, which are zero if null, plus `stabilisation` times the identity, and returns true. It keeps the
    /// old blocks and returns false if the change is small beside `typical`, a node's stiffness without contact.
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
