#include "run/checkpoint.h"

#include "base/text.h"
#include "io/disk.h"
#include "run/fingerprint.h"
#include "run/own_results.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace pl {
namespace {

Tetrahedra stored_mesh(const Archive& archive, std::size_t solid) {
    const Archive own = archive.within(fmt::format("solids.{}", solid));
    Tetrahedra mesh;
    own.list("nodes", mesh.nodes, Archive::any);
    own.list("elements", mesh.elements, Archive::any);
    return mesh;
}

} // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder, const Scene& scene, bool resume)
    : file_(folder / checkpoint_name), frame_spacing_(scene.def().time.end / scene.def().time.frames) {
    if (!resume || !is_there(file_)) {
        fingerprint_ = fingerprint_of(scene);
        return;
    }
    try {
        reader_ = std::make_unique<CheckpointReader>(file_);
        const Archive archive(*reader_);
        FrameCount written;
        double spacing = 0;
        first_version_ = 1; // Later versions store it.
        serialize_run(archive, written, spacing);
        fingerprint_ = fingerprint_of(scene, first_version_);
        require_same_scene(archive, scene);
        require_frames_in_time(written, spacing, scene.def().time);
        stored_ = written;
    } catch (const InputError& error) {
        refuse(error);
    }
}

void Checkpoint::refuse(const InputError& cause) const {
    throw InputError(
        cause.place(),
        fmt::format("the run cannot resume from this checkpoint, since {}; to start afresh, leave out --resume",
                    cause.problem()),
        file_.string());
}

void Checkpoint::serialize_run(const Archive& archive, FrameCount& written, double& frame_spacing) {
    archive.record("run", [&](Columns& column) {
        column("frames", written.frames);
        column("time", written.time);
        column("frame_spacing", frame_spacing);
        column("first_version", first_version_);
        column("contact_rows", written.contact_rows);
    });
}

void Checkpoint::require_same_scene(const Archive& archive, const Scene& scene) {
    std::vector<std::string> lines;
    archive.texts("scene", lines);
    lines = migrated(lines, reader_->migrations());
    // Version 1 left some faces out of a mesh's sets. The stored nodes and elements show that the rest is the same.
    for (std::size_t solid = 0; reader_->version() == 1 && solid < scene.solids().size(); ++solid) {
        const SolidDef& def = scene.solids()[solid];
        const std::string path = "bodies." + def.name + ".shape";
        const auto stored = std::ranges::find(lines, path, path_of);
        const std::string& now = *std::ranges::find(fingerprint_, path, path_of);
        if (stored != lines.end() && *stored != now &&
            has_mesh(scene.with_defaults_of(1).solids()[solid], stored_mesh(archive, solid))) {
            *stored = now;
            warnings_.push_back(fmt::format("the sets in the mesh of body {} are not as the earlier release read them, "
                                            "and the run goes on with those that pliant info lists now",
                                            quote(def.name)));
        }
    }
    if (const auto part = first_difference(lines, fingerprint_)) {
        throw InputError("", "it is of a different scene, in which " + describe_difference(*part, reader_->version()));
    }
}

void Checkpoint::require_frames_in_time(const FrameCount& written, double spacing, const TimeDef& time) const {
    if (abs(spacing / frame_spacing_ - 1) > 1e-9) {
        throw InputError(
            "", fmt::format("its frames are {:.9g} apart, and time.end over time.frames must be the same", spacing));
    }
    if (written.frames > time.frames + 1) {
        throw InputError("", fmt::format("it has reached time {:.9g}, which is beyond time.end", written.time));
    }
}

Scene Checkpoint::resumed(const Scene& scene) const try {
    Scene begun = scene.with_defaults_of(first_version_);
    for (std::size_t solid = 0; reader_ && solid < scene.solids().size(); ++solid) {
        if (const Mesh* surface = std::get_if<Mesh>(&scene.solids()[solid].shape.form);
            surface != nullptr && surface->tetrahedra() == nullptr) {
            begun.set_stored_mesh(solid, stored_mesh(Archive(*reader_), solid));
        }
    }
    for (const std::string& warning : warnings_) {
        begun.add_warning(warning);
    }
    return begun;
} catch (const InputError& error) {
    refuse(error);
}

void Checkpoint::load(RestartPoints& simulation) {
    try {
        simulation.serialize(Archive(*reader_));
    } catch (const InputError& error) {
        refuse(error);
    }
    reader_.reset();
}

void Checkpoint::write(std::ostream& out, RestartPoints& simulation, FrameCount written) {
    write_checkpoint(out, [&](const Archive& archive) {
        archive.texts("scene", fingerprint_);
        serialize_run(archive, written, frame_spacing_);
        simulation.serialize(archive);
    });
}

void Checkpoint::save(RestartPoints& simulation, FrameCount written, FunctionRef<void()> flush_results) {
    replace_durably(file_, [&](std::ostream& out) { write(out, simulation, written); }, flush_results);
}

void Checkpoint::save_in_memory(RestartPoints& simulation, FrameCount written) {
    in_memory_.clear();
    std::ostringstream out;
    write(out, simulation, written);
    in_memory_ = out ? std::move(out).str() : "";
}

void Checkpoint::write_from_memory(FunctionRef<void()> flush_results) const {
    if (!in_memory_.empty()) {
        replace_durably(file_, [&](std::ostream& out) { out << in_memory_; }, flush_results);
    }
}

} // namespace pl
