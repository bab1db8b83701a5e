// Makes room in a folder for new results. Those of an earlier job are moved to previous/, in place of those there.
#pragma once

#include "run/own_results.h"

#include <optional>

namespace pl {

class EarlierResults {
public:
    /// With neither `resumes` nor `overwrite`, they are set aside.
    struct Request {
        bool resumes = false;        ///< They stay, and the job adds to them.
        bool overwrite = false;      ///< Otherwise, they are deleted.
        bool asks_to_resume = false; ///< Even if there is nothing here to resume from.
    };

    /// Looks, and changes nothing. Throws InputError if a file that the scene was read from, or a file that pliant did
    /// not write, is in the way.
    EarlierResults(const std::filesystem::path& folder, Job job, const Scene& scene, const Request& request);

    /// Returns the folder that they were set aside in, if any were. If the process is killed part way, the next job
    /// finishes the move. Throws OutputError.
    std::optional<std::filesystem::path> clear() const;

private:
    enum class Treatment { resume, set_aside, overwrite };

    void plan_move(Job job, const Scene& scene);
    void require_no_restart_file(Job job) const;
    void move_aside() const;

    std::filesystem::path folder_, previous_;
    std::filesystem::path moving_; ///< It is there while the results are part in one folder and part in the other.
    Treatment treatment_ = Treatment::set_aside;
    std::vector<std::filesystem::path> earlier_; ///< Relative to `folder_`.
    std::vector<std::filesystem::path> oldest_;  ///< Relative to `previous_`. They are deleted.
};

} // namespace pl
