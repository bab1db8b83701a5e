#include "io/disk.h"
#include "io/series_files.h"
#include "io/vtu.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <fmt/core.h>

#include <map>

namespace pl {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
    if (std::error_code error; !fs::create_directories(folder, error) && error) {
        throw OutputError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
    }
}

} // namespace

struct VtkSeries::State {
    GrowingFile index;
    fs::path frames;
    int frame = 0;
    std::map<std::string, std::size_t> colliders{}; ///< Their places, as they come: one may be steered late.
};

VtkSeries::VtkSeries(const fs::path& folder) : VtkSeries(folder, 0) {}

VtkSeries::VtkSeries(const fs::path& folder, int kept_frames)
    : state_(std::make_unique<State>(
          State{{folder / series_index, std::string(index_ending)}, folder / frames_folder, kept_frames})) {
    make_folder(folder);
    const std::vector<fs::path> frames = frame_files(folder);
    if (kept_frames > 0) {
        state_->index.reopen(read_whole_frames(folder, kept_frames, 0));
    }
    state_->index.append(kept_frames > 0 ? "" : index_start);
    for (const fs::path& file : frames) { // Only now, when the index no longer lists them.
        if (std::error_code ignored;
            frame_of(file.filename().string()) >= kept_frames && is_own(file, starts_as_frame)) {
            fs::remove(file, ignored);
        }
    }
}

VtkSeries::VtkSeries(VtkSeries&&) noexcept = default;
VtkSeries& VtkSeries::operator=(VtkSeries&&) noexcept = default;
VtkSeries::~VtkSeries() = default;

const fs::path& VtkSeries::index_file() const {
    return state_->index.path();
}

void VtkSeries::write(const Snapshot& snapshot) {
    std::string entries;
    std::size_t part = 0;
    const auto add = [&](const auto& item) {
        const std::string name = frame_file_name(part, item.name, state_->frame);
        make_folder(state_->frames);
        write_vtu(item, state_->frames / name);
        start_flushing(state_->frames / name);
        entries += index_entry(snapshot.time, part, item.name, name);
    };
    for (; part < snapshot.bodies.size(); ++part) {
        if (snapshot.bodies[part].has_points) {
            add(snapshot.bodies[part]);
        }
    }
    for (const ColliderSnapshot& collider : snapshot.colliders) {
        if (!collider.points.empty()) {
            part = snapshot.bodies.size() +
                   state_->colliders.try_emplace(collider.name, state_->colliders.size()).first->second;
            add(collider);
        }
    }
    if (!entries.empty()) {
        state_->index.append(entries);
    }
    ++state_->frame;
}

void VtkSeries::flush() {
    if (std::error_code ignored; fs::is_symlink(state_->frames, ignored)) { // It may lead to another disk.
        flush_file_system(state_->frames);
    }
    flush_file_system(index_file().parent_path());
    state_->index.make_durable();
}

} // namespace pl
