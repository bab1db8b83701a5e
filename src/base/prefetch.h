#pragma once

#include "pliant/portable.h"

#include <cstddef>

namespace pl {

/// Into a processor's second cache, which can wait for many more lines at once than its first. Any address will do.
PL_HD void prefetch([[maybe_unused]] const void* place, [[maybe_unused]] std::size_t bytes_ahead) {
#ifndef __CUDA_ARCH__
    __builtin_prefetch(static_cast<const char*>(place) + bytes_ahead, 0, 2);
#endif
}

} // namespace pl
