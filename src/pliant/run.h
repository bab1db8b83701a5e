// A whole job: simulate a scene frame by frame, and write its results to a folder.
#pragma once

#include "pliant/simulation.h"

#include <filesystem>

namespace pl {

struct Progress {
    double time = 0;
    int frame = 0; ///< The last that is finished.
    std::int64_t steps = 0;
    std::size_t particles = 0;
};

struct RunDef {
    std::filesystem::path folder = "results";
    Device device = Device::best();
    /// Called once, when the scene has passed its checks and before any result is written.
    std::function<void(const Simulation&)> on_start{};
    /// Called every few steps and after each frame. If it returns false the run ends, with the frames so far
    /// and a checkpoint.
    std::function<bool(const Progress&)> on_progress{};
    bool checkpoints = true;
    /// Goes on from the folder's checkpoint, if it has one: see docs/checkpoints.md.
    bool resume = false;
    /// The log: called once with each warning, at the start or with the next frame.
    std::function<void(const std::string&)> on_warning{};
    /// Deletes the results of an earlier run in the folder, which are otherwise set aside.
    bool overwrite = false;
    /// Called with the folder that they were moved to, in which they can be resumed.
    std::function<void(const std::filesystem::path&)> on_set_aside{};
};

/// What `summary.json` holds.
struct Summary {
    enum class Status { finished, failed, interrupted };

    struct Seconds {
        double setup = 0, simulate = 0;
        double write = 0; ///< How long the simulation stood still for output. Most writing is done beside it.
    };

    Status status = Status::finished;
    std::string error; ///< Why it failed.
    Device device;
    Statistics statistics;
    double time = 0; ///< Of the last frame.
    int frames = 0;  ///< Written, the one at time 0 included.
    Seconds seconds;
    std::vector<std::string> warnings;
    double checkpoint_seconds = 0;
    std::optional<double> resumed_at{}; ///< The time of the checkpoint. The seconds are then those since.
    std::vector<TimedPeak> peaks{};     ///< Of each body, over the frames and, for a solid, between them.
};

/// Makes every check that `run` makes, and writes nothing. Returns the simulation at time 0. Throws InputError.
Simulation check(const Scene& scene, const RunDef& def);

/// Writes `scene.pvd`, `frames/`, `history.csv`, and the other files of docs/results.md. Those of an earlier run go to
/// `previous/`. Throws InputError before it writes anything, as when a file that pliant did not write is in the way,
/// and OutputError if it cannot move the earlier results. A later failure is in the summary, and the frames so far
/// stay.
Summary run(const Scene& scene, const RunDef& def);

} // namespace pl
