#include "run/frame_writer.h"

#include "exec/cpu/beside.h"
#include "io/series_reader.h"
#include "run/timer.h"
#include "sim/collider_views.h"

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
    : scene_(&scene), history_(folder / "history.csv", summary.frames),
      contacts_(open_contacts(folder / "contacts.csv", scene, summary)), series_(folder, summary.frames),
      summary_(&summary) {}

FrameWriter::~FrameWriter() {
    if (pending_.valid()) {
        pending_.wait();
    }
}

void FrameWriter::write(const Simulation& simulation) {
    finish(); // Before the next snapshot is taken, so that there are never two.
    const Timer timer(summary_->seconds.write);
    snapshot_ = simulation.snapshot();
    pending_ = run_beside(simulation.executor(), [this] {
        const Snapshot snapshot = std::move(snapshot_);
        if (summary_->frames == 0) {
            write_scenery(snapshot);
        }
        series_.write(snapshot);
        history_.write(snapshot);
        if (contacts_) {
            contacts_->write(snapshot);
        }
        written_time_ = snapshot.time;
    });
}

void FrameWriter::write_scenery(const Snapshot& first) const {
    const std::filesystem::path folder = series_.index_file().parent_path() / scenery_folder;
    const Snapshot scenery = scenery_of(first, *scene_);
    if (std::error_code absent; !scenery.colliders.empty() || std::filesystem::exists(folder / "scene.pvd", absent)) {
        VtkSeries(folder).write(scenery);
    }
}

void FrameWriter::finish() {
    if (pending_.valid()) {
        const Timer timer(summary_->seconds.write);
        pending_.get();
        summary_->time = written_time_;
        ++summary_->frames;
    }
}

} // namespace pl
