#include "run/frame_writer.h"

#include "exec/cpu/beside.h"
#include "io/disk.h"
#include "io/history.h"
#include "io/series_files.h"
#include "run/timer.h"
#include "sim/collider_views.h"

#include <utility>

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

void require_whole_frames(const std::filesystem::path& folder, const Scene& scene, const FrameCount& written) {
    const auto& fields = scene.def().output.fields;
    read_whole_frames(folder, written.frames, fields && fields->empty() ? 0 : scene.bodies().size());
    const TimeDef& time = scene.def().time;
    check_history(folder / "history.csv", written.frames, time.end / time.frames, time.end);
    if (scene.bodies().size() > 1) {
        check_contact_history(folder / "contacts.csv", written.contact_rows);
    }
    if (is_there(folder / scenery_folder / series_index)) {
        read_whole_frames(folder / scenery_folder, 1, 0);
    }
}

FrameWriter::FrameWriter(const std::filesystem::path& folder, const Scene& scene, Summary& summary)
    : scene_(&scene), history_(folder / "history.csv", summary.frames),
      contacts_(open_contacts(folder / "contacts.csv", scene, summary)), series_(folder, summary.frames),
      summary_(&summary), needs_scenery_(summary.frames == 0 || !is_there(folder / scenery_folder / series_index)) {}

FrameWriter::~FrameWriter() {
    if (pending_.valid()) {
        pending_.wait();
    }
}

void FrameWriter::write(const Simulation& simulation, FrameCount& written) {
    finish(); // Before the next snapshot is taken, so that there are never two.
    const Timer timer(summary_->seconds.write);
    snapshot_ = simulation.snapshot();
    written = {written.frames + 1, snapshot_.time, written.contact_rows + std::ssize(snapshot_.contacts)};
    pending_ = run_beside(simulation.executor(), [this] {
        const Snapshot snapshot = std::move(snapshot_);
        if (std::exchange(needs_scenery_, false)) {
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
