// pliant study.
#include "common.h"
#include "device.h"
#include "progress.h"

#include <pliant/pliant.h>

#include <fmt/core.h>

#include <algorithm>

namespace cli {
namespace {

void announce(const pl::StudyStart& start) {
    print_warnings(start.warnings);
    fmt::print("{} runs, {} at a time{}, each on {}.\n", start.progress.runs, start.at_once,
               start.ranks > 1 ? fmt::format(" on {} ranks", start.ranks) : "", describe_device(start.device));
    if (start.progress.finished > 0) {
        fmt::print("{} of them are finished already.\n", start.progress.finished);
    }
}

int conclude(const pl::StudyResult& result, const std::filesystem::path& folder,
             std::span<const std::string> warnings_given) {
    using enum pl::StudyResult::Status;
    const auto [runs, finished_runs, failures] = result.progress;
    if (result.status == helped) {
        return done;
    }
    if (result.status == interrupted) {
        say(stderr,
            fmt::format("pliant: interrupted after {} of {} runs; add --resume to go on\n", finished_runs, runs));
        return 128 + caught_signal();
    }
    for (const std::string& warning : result.warnings) {
        if (std::ranges::count(warnings_given, warning) == 0) {
            print_warnings({&warning, 1});
        }
    }
    if (result.status == failed) {
        fmt::print(stderr, "pliant: every run failed. The first: {}\nSee {}\n", result.first_failure,
                   (folder / "samples.csv").string());
        return Exit::failed;
    }
    if (failures > 0) {
        fmt::print(stderr, "warning: {} of {} runs failed, and the figures leave them out. The first: {}\n", failures,
                   runs, result.first_failure);
    }
    for (const pl::OutputStatistics& output : result.outputs) {
        const auto known = [](const char* words, double value, int digits) {
            return std::isnan(value) ? "" : fmt::format("{} {:.{}g}", words, value, digits);
        };
        fmt::print("{}: mean {:.6g}{}{}\n", output.name, output.mean.value,
                   known(", with a standard error of", output.standard_error, 2),
                   known("; deviation", output.deviation.value, 4));
    }
    fmt::print("Open {} in a browser\n", (folder / "report.html").string());
    return done;
}

} // namespace

int study(const SceneOptions& options) {
    const pl::Study study = pl::read_study(options.scene, options.overrides);
    pl::StudyRunDef def{.folder = folder_for(options, "-study"),
                        .device = choose_device(options),
                        .resume = options.resume,
                        .overwrite = options.overwrite,
                        .on_set_aside = report_set_aside};
    ProgressMeter meter;
    std::vector<std::string> warnings_given;
    def.on_start = [&](const pl::StudyStart& start) {
        fmt::print("{}", explain_choice(start.device));
        announce(start);
        warnings_given = start.warnings;
        catch_signals();
        meter.start(static_cast<double>(start.progress.finished) / static_cast<double>(start.progress.runs));
    };
    def.on_progress = [&](const pl::StudyProgress& progress) {
        meter.show(static_cast<double>(progress.finished) / static_cast<double>(progress.runs),
                   [&](double /*seconds*/) {
                       return fmt::format("run {}/{}{}", progress.finished, progress.runs,
                                          progress.failed > 0 ? fmt::format("  {} failed", progress.failed) : "");
                   });
        return caught_signal() == 0;
    };
    try {
        if (options.only_check) {
            const pl::StudyStart start = pl::check(study, def);
            print_warnings(start.warnings);
            fmt::print("The study of {} can be run. It has {} runs.\n", options.scene.string(), start.progress.runs);
            return done;
        }
        const pl::StudyResult result = pl::run_study(study, def);
        meter.clear();
        return conclude(result, def.folder, warnings_given);
    } catch (const pl::InputError& error) {
        throw error.in_file(options.scene.string());
    }
}

} // namespace cli
