// Makes room in a folder for new results. Those of an earlier job are moved to previous/, in place of those there.
#pragma once

#include "run/own_results.h"

#include <optional>

namespace pl {

class EarlierResults {
public:
    enum class Treatment {
        resume,       ///< They stay, and the job adds to them.
        set_aside,    ///< They go to previous/.
        start_afresh, ///< The same, for a job that was to resume and has nothing here to resume from.
        overwrite,    ///< They are deleted.
    };

    /// Looks, and changes nothing. Throws InputError if a file that the scene was read from, or a file that pliant did
    /// not write, is in the way.
    EarlierResults(const std::filesystem::path& folder, Job job, const Scene& scene, Treatment treatment);

    /// Returns the folder that they were set aside in, if any were. If the process is killed part way, the next job
    /// finishes the move. Throws OutputError.
    std::optional<std::filesystem::path> clear() const;

private:
    void plan_move(Job job, const Scene& scene);
    void require_no_restart_file(Job job) const;
    void move_aside() const;

    std::filesystem::path folder_, previous_;
    std::filesystem::path moving_; ///< It is there while the results are part in one folder and part in the other.
    Treatment treatment_;
    std::vector<std::filesystem::path> earlier_; ///< Relative to `folder_`.
    std::vector<std::filesystem::path> oldest_;  ///< Relative to `previous_`. They are deleted.
};

} // namespace pl
