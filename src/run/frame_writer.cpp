#include "run/frame_writer.h"

#include "run/timer.h"

namespace pl {
namespace {

std::optional<ContactHistory> open_contacts(const std::filesystem::path& file, const Scene& scene,
                                            const Summary& summary) {
    if (scene.bodies().size() < 2) {
        return {};
    }
    return summary.frames > 0 ? ContactHistory(file, summary.time) : ContactHistory(file);
}

} // namespace

FrameWriter::FrameWriter(const std::filesystem::path& folder, const Scene& scene, Summary& summary)
    : history_(folder / "history.csv", summary.frames),
      contacts_(open_contacts(folder / "contacts.csv", scene, summary)), series_(folder, summary.frames),
      summary_(&summary) {}

void FrameWriter::write(const Simulation& simulation) {
    finish(); // Before the next snapshot is taken, so that there are never two.
    const Timer timer(summary_->seconds.write);
    pending_ = std::async(std::launch::async, [this, snapshot = simulation.snapshot()] {
        series_.write(snapshot);
        history_.write(snapshot);
        if (contacts_) {
            contacts_->write(snapshot);
        }
        return snapshot.time;
    });
}

void FrameWriter::finish() {
    if (pending_.valid()) {
        const Timer timer(summary_->seconds.write);
        summary_->time = pending_.get();
        ++summary_->frames;
    }
}

} // namespace pl
