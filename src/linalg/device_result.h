#pragma once

#include "pliant/exec/buffer.h"

namespace pl::linalg {

/// Where a `sum_and_use` leaves a value for later loops.
template <class T>
class DeviceResult {
public:
    explicit DeviceResult(Executor& executor) : value_(executor, 1), finished_(executor, 1) { finished_.zero(); }

    T* value() const { return value_.data(); }
    unsigned* finished() const { return finished_.data(); }

private:
    Buffer<T> value_;
    Buffer<unsigned> finished_;
};

} // namespace pl::linalg
