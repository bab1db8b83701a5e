// A whole study: run a scene for many samples, and say how uncertain its outputs are.
#pragma once

#include "pliant/device.h"
#include "pliant/study.h"

#include <array>
#include <filesystem>

namespace pl {

/// A figure that cannot be had, such as an error from one replicate, is NaN.
struct Estimate {
    double value = NAN;
    double low = NAN, high = NAN; ///< Its 95% confidence interval.
};

/// Of the runs that did not fail.
struct OutputStatistics {
    static constexpr std::array levels{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99};

    std::string name{};
    Estimate mean{}, deviation{};
    double standard_error = NAN; ///< Of the mean.
    std::array<double, levels.size()> quantiles{};
    std::vector<Estimate> first_order{}, total_order{}; ///< With `sensitivity`, Sobol's indices of each input.
};

struct StudyProgress {
    std::size_t runs = 0;
    std::size_t finished = 0; ///< Those that failed, and those of an earlier start, included.
    std::size_t failed = 0;
};

struct StudyStart {
    StudyProgress progress{};
    Device device{}; ///< Of each run on this rank.
    int ranks = 1;
    int at_once = 1;                     ///< Runs, on all the ranks together.
    std::vector<std::string> warnings{}; ///< About the study's settings, and the scene of its median sample.
};

struct StudyRunDef {
    std::filesystem::path folder = "results";
    Device device = Device::best(); ///< Its threads are shared out among the runs.
    bool resume = false;            ///< Keeps the runs that the folder has finished.
    /// Called once, when the study has passed its checks.
    std::function<void(const StudyStart&)> on_start{};
    /// Called several times a second. If it returns false the study ends, and can be resumed.
    std::function<bool(const StudyProgress&)> on_progress{};
    /// Deletes the results of an earlier study in the folder, which are otherwise set aside.
    bool overwrite = false;
    /// Called with the folder that they were moved to, in which they can be resumed.
    std::function<void(const std::filesystem::path&)> on_set_aside{};
};

struct StudyResult {
    enum class Status {
        finished,
        failed, ///< Every run did.
        interrupted,
        helped, ///< This was one of the other ranks. Rank 0 has the results.
    };

    Status status = Status::finished;
    StudyProgress progress{};
    std::string first_failure{}; ///< The cause of the first run that failed.
    std::vector<OutputStatistics> outputs{};
    /// A line for each kind of warning that runs gave, with how many did, after any others of StudyStart's.
    std::vector<std::string> warnings{};
};

/// Throws InputError if the study is wrong, or the scene of its median sample. Returns the number of runs.
std::size_t check_study(const Study& study, const Device& device = Device::best());

/// Makes every check that `run_study` does, those of the folder and its journal too, and changes nothing. Returns the
/// number of runs and the warnings.
StudyStart check(const Study& study, const StudyRunDef& def);

/// What a run draws. Runs are numbered from 0, as in samples.csv.
Sample sample_of(const Study& study, std::size_t run);

/// Writes `samples.csv`, `study.json`, `report.html` and `study.journal`. Those of an earlier study go to `previous/`.
/// Under mpirun every rank must call it, and rank 0 alone writes and calls back. Throws InputError before it writes
/// anything; later, OutputError or DeviceError.
StudyResult run_study(const Study& study, const StudyRunDef& def);

} // namespace pl
