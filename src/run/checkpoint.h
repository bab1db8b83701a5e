// A run's checkpoint: the state of its simulation, what scene that is of, and how many frames go with it.
#pragma once

#include "io/checkpoint_file.h"
#include "pliant/error.h"
#include "pliant/scene.h"
#include "run/frame_count.h"
#include "sim/restart_points.h"

namespace pl {

class Checkpoint {
public:
    /// With `resume` it opens the folder's checkpoint, if there is one. Throws InputError if that is damaged or of
    /// another scene.
    Checkpoint(const std::filesystem::path& folder, const Scene& scene, bool resume);

    /// Where the opened checkpoint stands.
    const std::optional<FrameCount>& stored() const { return stored_; }
    /// The format version that the run began in, whose defaults it keeps to its end.
    int first_version() const { return first_version_; }

    /// The scene as the run began it: with the defaults of that version, and its surfaces filled as they were then.
    Scene resumed(const Scene& scene) const;

    /// Puts the simulation where the opened checkpoint has it. Throws InputError.
    void load(RestartPoints& simulation);

    /// At a restart point. `flush_results` must flush the file system. Throws OutputError, and the old file stays.
    void save(RestartPoints& simulation, FrameCount written, FunctionRef<void()> flush_results);

    /// The two halves of that: at a restart point, and at any time until the next.
    void save_in_memory(RestartPoints& simulation, FrameCount written);
    void write_from_memory(FunctionRef<void()> flush_results) const;

private:
    void serialize_run(const Archive& archive, FrameCount& written, double& frame_spacing);
    void require_same_scene(const Archive& archive, const Scene& scene);
    void require_frames_in_time(const FrameCount& written, double spacing, const TimeDef& time) const;
    void write(std::ostream& out, RestartPoints& simulation, FrameCount written);
    [[noreturn]] void refuse(const InputError& cause) const;

    std::filesystem::path file_;
    std::vector<std::string> fingerprint_;
    double frame_spacing_;
    int first_version_ = format_version;
    std::unique_ptr<CheckpointReader> reader_; ///< Until it is loaded.
    std::optional<FrameCount> stored_;
    std::vector<std::string> warnings_;
    std::string in_memory_;
};

} // namespace pl
