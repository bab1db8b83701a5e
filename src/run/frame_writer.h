#pragma once

#include "pliant/files.h"
#include "pliant/run.h"

#include <future>

namespace pl {

inline double time_of_frame(const TimeDef& time, int frame) {
    return frame == time.frames ? time.end : time.end * frame / time.frames;
}

/// Throws InputError if the folder lacks one of that many frames or its row, or has one that is cut short.
/// It changes nothing.
void require_whole_frames(const std::filesystem::path& folder, const Scene& scene, int frames);

/// Writes each frame while the next is simulated, if there is a thread to spare.
class FrameWriter {
public:
    /// Goes on after the frames that the summary counts, and keeps it up to date.
    FrameWriter(const std::filesystem::path& folder, const Scene& scene, Summary& summary);
    FrameWriter(const FrameWriter&) = delete;
    FrameWriter& operator=(const FrameWriter&) = delete;
    ~FrameWriter();

    void write(const Simulation& simulation);
    /// Waits until the frames so far are written.
    void finish();
    /// Waits until they, and the rows that go with them, would outlast a loss of power.
    void flush();

private:
    void write_scenery(const Snapshot& first) const;

    const Scene* scene_;
    History history_;
    std::optional<ContactHistory> contacts_;
    VtkSeries series_;
    Summary* summary_;
    Snapshot snapshot_; ///< Until its writing begins.
    double written_time_ = 0;
    std::future<void> pending_;
};

} // namespace pl
