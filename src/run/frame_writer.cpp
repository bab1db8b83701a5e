#include "run/frame_writer.h"

#include "exec/cpu/beside.h"
#include "io/disk.h"
#include "io/history.h"
#include "io/series_files.h"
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

void require_whole_frames(const std::filesystem::path& folder, const Scene& scene, int frames) {
    const auto& fields = scene.def().output.fields;
    read_whole_frames(folder, frames, fields && fields->empty() ? 0 : scene.bodies().size());
    read_whole_rows(folder / "history.csv", frames);
    if (scene.bodies().size() > 1 && !is_there(folder / "contacts.csv")) {
        refuse_to_resume_without(folder / "contacts.csv");
    }
    if (is_there(folder / scenery_folder / series_index)) {
        read_whole_frames(folder / scenery_folder, 1, 0);
    }
}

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
    if (const Snapshot scenery = scenery_of(first, *scene_); !scenery.colliders.empty()) {
        VtkSeries(series_.index_file().parent_path() / scenery_folder).write(scenery);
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

void FrameWriter::flush() {
    finish();
    series_.flush();
}

} // namespace pl
