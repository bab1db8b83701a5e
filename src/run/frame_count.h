#pragma once

#include <cstdint>

namespace pl {

/// How much of its results a run has written.
struct FrameCount {
    int frames = 0;
    double time = 0;               ///< Of the last frame.
    std::int64_t contact_rows = 0; ///< In contacts.csv. Those that format version 1 wrote are not counted.
};

} // namespace pl
