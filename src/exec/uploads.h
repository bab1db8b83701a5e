#pragma once

#include "pliant/exec/buffer.h"

#include <functional>

namespace pl {

/// Keeps copies of some bytes in an executor's memory, for as long as it lives.
class Uploads {
public:
    explicit Uploads(Executor& executor) : executor_(&executor) {}

    const std::byte* operator()(std::span<const std::byte> host) {
        return copies_.emplace_back(*executor_, host).data();
    }

private:
    Executor* executor_;
    std::vector<Buffer<std::byte>> copies_;
};

} // namespace pl
