#include "run/checkpoint.h"

#include "io/disk.h"
#include "run/fingerprint.h"
#include "run/own_results.h"

#include <fmt/core.h>

#include <sstream>

namespace pl {

Checkpoint::Checkpoint(const std::filesystem::path& folder, const Scene& scene, bool resume)
    : file_(folder / checkpoint_name), fingerprint_(fingerprint_of(scene)),
      frame_spacing_(scene.def().time.end / scene.def().time.frames) {
    if (!resume || !is_there(file_)) {
        return;
    }
    try {
        reader_ = std::make_unique<CheckpointReader>(file_);
        require_same_scene(Archive(*reader_), scene.def().time);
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
    });
}

void Checkpoint::require_same_scene(const Archive& archive, const TimeDef& time) {
    std::vector<std::string> fingerprint;
    archive.texts("scene", fingerprint);
    if (const auto part = first_difference(migrated(fingerprint, reader_->migrations()), fingerprint_)) {
        throw InputError("", fmt::format("it is of a different scene, in which {} is not the same", *part));
    }
    FrameCount written;
    double spacing = 0;
    first_version_ = 1; // Later versions store it.
    serialize_run(archive, written, spacing);
    if (abs(spacing / frame_spacing_ - 1) > 1e-9) {
        throw InputError(
            "", fmt::format("its frames are {:.9g} apart, and time.end over time.frames must be the same", spacing));
    }
    if (written.frames > time.frames + 1) {
        throw InputError("", fmt::format("it has reached time {:.9g}, which is beyond time.end", written.time));
    }
    stored_ = written;
}

Scene Checkpoint::resumed(const Scene& scene) const try {
    Scene begun = scene.with_defaults_of(first_version_);
    for (std::size_t solid = 0; reader_ && solid < scene.solids().size(); ++solid) {
        if (const Mesh* surface = std::get_if<Mesh>(&scene.solids()[solid].shape.form);
            surface != nullptr && surface->tetrahedra() == nullptr) {
            const Archive stored = Archive(*reader_).within(fmt::format("solids.{}", solid));
            Tetrahedra mesh;
            stored.list("nodes", mesh.nodes, Archive::any);
            stored.list("elements", mesh.elements, Archive::any);
            begun.set_stored_mesh(solid, std::move(mesh));
        }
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
