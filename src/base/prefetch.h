#pragma once

#include "pliant/portable.h"

#include <cstddef>

namespace pl {

/// Prefetches into the L2 cache, which can have many more lines in flight than L1. The address need not be valid.
PL_HD void prefetch([[maybe_unused]] const void* place, [[maybe_unused]] std::size_t bytes_ahead) {
#ifndef __CUDA_ARCH__
    __builtin_prefetch(static_cast<const char*>(place) + bytes_ahead, 0, 2);
#endif
}

} // namespace pl
