#pragma once

#include "pliant/files.h"
#include "pliant/run.h"
#include "run/frame_count.h"

#include <future>

namespace pl {

inline double time_of_frame(const TimeDef& time, int frame) {
    return frame == time.frames ? time.end : time.end * frame / time.frames;
}

/// Throws InputError if the folder lacks one of these frames or its rows, has one that is cut short, or has frames
/// beyond the scene's end, which a resumed run would delete. It changes nothing.
void require_whole_frames(const std::filesystem::path& folder, const Scene& scene, const FrameCount& written);

/// Writes each frame while the next is simulated, if there is a thread to spare.
class FrameWriter {
public:
    /// Goes on after the frames that the summary counts, and keeps it up to date.
    FrameWriter(const std::filesystem::path& folder, const Scene& scene, Summary& summary);
    FrameWriter(const FrameWriter&) = delete;
    FrameWriter& operator=(const FrameWriter&) = delete;
    ~FrameWriter();

    /// Counts the frame in `written` at once.
    void write(const Simulation& simulation, FrameCount& written);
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
    bool needs_scenery_;
    double written_time_ = 0;
    std::future<void> pending_;
};

} // namespace pl
