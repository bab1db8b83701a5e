#pragma once

#include "pliant/files.h"
#include "pliant/run.h"

#include <future>

namespace pl {

inline double time_of_frame(const TimeDef& time, int frame) {
    return frame == time.frames ? time.end : time.end * frame / time.frames;
}

/// Writes each frame on another thread, while the next is simulated.
class FrameWriter {
public:
    /// Goes on after the frames that the summary counts, and keeps it up to date.
    FrameWriter(const std::filesystem::path& folder, const Scene& scene, Summary& summary);

    void write(const Simulation& simulation);
    /// Waits until the frames so far are on disk.
    void finish();

private:
    History history_;
    std::optional<ContactHistory> contacts_;
    VtkSeries series_;
    Summary* summary_;
    std::future<double> pending_; // Last, so that it is waited for before the rest is destroyed.
};

} // namespace pl
