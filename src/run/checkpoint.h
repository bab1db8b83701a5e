// A run's checkpoint: the state of its simulation, what scene that is of, and how many frames go with it.
#pragma once

#include "pliant/scene.h"
#include "sim/restart_points.h"

#include <filesystem>

namespace pl {

class Checkpoint {
public:
    /// The scene and the restart points must outlive it.
    Checkpoint(const std::filesystem::path& folder, const Scene& scene, RestartPoints& restart_points);

    /// The frames that had been written, and the time of the last.
    struct Place {
        int frames = 0;
        double time = 0;
    };

    /// Puts the simulation where the file has it, if there is one. Throws InputError.
    std::optional<Place> load();
    void remove() const;

    /// At a restart point. Throws OutputError, and the old file stays.
    void save(Place place);

    /// The two halves of that: at a restart point, and at any time until the next. `save_held` returns whether there
    /// was one.
    void hold(Place place);
    bool save_held() const;

private:
    void serialize(const Archive& archive, Place& place);

    std::filesystem::path file_;
    const Scene* scene_;
    RestartPoints* restart_points_;
    std::vector<std::string> fingerprint_;
    std::string held_;
};

} // namespace pl
