#include "run/checkpoint.h"

#include "io/checkpoint_file.h"
#include "io/disk.h"
#include "pliant/error.h"
#include "run/fingerprint.h"

#include <fmt/core.h>

#include <sstream>

namespace pl {
namespace {

namespace fs = std::filesystem;

void replace_for_good(const fs::path& file, FunctionRef<void(std::ostream&)> write) {
    replace_file(file, [&](const fs::path& temporary) {
        std::ofstream out(temporary, std::ios::binary);
        write(out);
        out.close();
        return !out.fail() && flush_to_disk(temporary);
    });
}

} // namespace

Checkpoint::Checkpoint(const fs::path& folder, const Scene& scene, RestartPoints& restart_points)
    : file_(folder / "checkpoint.pliant"), scene_(&scene), restart_points_(&restart_points),
      fingerprint_(fingerprint_of(scene)) {}

void Checkpoint::serialize(const Archive& archive, Place& place) {
    std::vector<std::string> fingerprint = fingerprint_;
    archive.texts("scene", fingerprint);
    if (const auto part = first_difference(fingerprint, fingerprint_)) {
        throw InputError("", fmt::format("it is of a different scene, in which {} is not the same", *part));
    }
    const TimeDef& time = scene_->def().time;
    double spacing = time.end / time.frames;
    archive.record("run", [&](Columns& column) {
        column("frames", place.frames);
        column("time", place.time);
        column("frame_spacing", spacing);
    });
    if (abs(spacing * time.frames / time.end - 1) > 1e-9) {
        throw InputError(
            "", fmt::format("its frames are {:.9g} apart, and time.end over time.frames must be the same", spacing));
    }
    if (place.frames > time.frames + 1) {
        throw InputError("", fmt::format("it has reached time {:.9g}, which is beyond time.end", place.time));
    }
    restart_points_->serialize(archive);
}

std::optional<Checkpoint::Place> Checkpoint::load() {
    if (std::error_code ignored; !fs::exists(file_, ignored)) {
        return {};
    }
    try {
        CheckpointReader reader(file_);
        Place place;
        serialize(Archive(reader), place);
        return place;
    } catch (const InputError& error) {
        throw InputError(
            error.place(),
            fmt::format("the run cannot resume from this checkpoint, since {}; to start afresh, leave out --resume",
                        error.problem()),
            file_.string());
    }
}

void Checkpoint::remove() const {
    std::error_code absent;
    fs::remove(file_, absent);
    fs::remove(fs::path(file_).concat(partial_suffix), absent);
}

void Checkpoint::save(Place place) {
    replace_for_good(file_, [&](std::ostream& out) {
        write_checkpoint(out, [&](const Archive& archive) { serialize(archive, place); });
    });
}

void Checkpoint::hold(Place place) {
    held_.clear();
    std::ostringstream out;
    write_checkpoint(out, [&](const Archive& archive) { serialize(archive, place); });
    held_ = out ? std::move(out).str() : "";
}

bool Checkpoint::save_held() const {
    if (!held_.empty()) {
        replace_for_good(file_, [&](std::ostream& out) { out << held_; });
    }
    return !held_.empty();
}

} // namespace pl
