// pliant run and pliant check.
#include "common.h"
#include "device.h"
#include "progress.h"

#include <pliant/pliant.h>

#include <fmt/core.h>
#include <fmt/ranges.h>

namespace cli {
namespace {

std::string describe_size(const pl::Statistics& size, bool pours) {
    std::vector<std::string> parts;
    if (size.particles > 0) {
        parts.push_back(fmt::format("{} particles", size.particles));
    }
    if (size.elements > 0) {
        parts.push_back(fmt::format("{} elements on {} nodes", size.elements, size.nodes));
    }
    if (size.rigid_bodies > 0) {
        parts.push_back(fmt::format("{} rigid bod{}", size.rigid_bodies, size.rigid_bodies == 1 ? "y" : "ies"));
    }
    if (pours) {
        parts.emplace_back(parts.empty() ? "Particles yet to be poured" : "particles yet to be poured");
    }
    return fmt::format("{}", fmt::join(parts, " and "));
}

void describe(const pl::Simulation& simulation, const pl::Scene& scene) {
    const pl::Statistics size = simulation.statistics();
    const bool pours = !scene.emitters().empty();
    const pl::TimeDef& time = scene.def().time;
    const double steps = time.frames * std::max(1.0, std::ceil(time.end / time.frames / size.step * (1 - 1e-9)));
    fmt::print("{}, about {:.0f} MB of memory, on {}.\n", describe_size(size, pours),
               std::ceil(static_cast<double>(size.memory) / 1e6), describe_device(simulation.device()));
    for (int load = 0; const double area : simulation.load_areas()) {
        fmt::print("loads.{} acts on an area of {:.6g}.\n", load++, area);
    }
    const bool implicit = size.particles == 0 && !pours && scene.def().fem.integrator != pl::Integrator::explicit_steps;
    fmt::print("About {:.0f} step{} of {:.3g} to time {}, and more {}.\n", steps, steps == 1 ? "" : "s",
               time.end / steps, time.end,
               implicit ? "where a step must be cut back" : "if the material speeds up or stiffens");
}

pl::Scene scene_for(const SceneOptions& options) {
    if (!options.sample) {
        return pl::read_scene(options.scene, options.overrides);
    }
    const pl::Study study = pl::read_study(options.scene, options.overrides);
    try {
        return study.make_scene(pl::sample_of(study, *options.sample));
    } catch (const pl::InputError& error) {
        throw error.in_file(options.scene.string());
    }
}

/// Reads the scene, and calls work(scene, def). Whatever is wrong with the scene is blamed on its file.
template <class Work>
int with_scene(const SceneOptions& options, const Work& work) {
    const pl::Scene scene = scene_for(options);
    pl::RunDef def{.folder = folder_for(options, options.sample ? fmt::format("-{}", *options.sample) : ""),
                   .device = choose_device(options),
                   .checkpoints = !options.no_checkpoints,
                   .resume = options.resume,
                   .overwrite = options.overwrite,
                   .on_set_aside = report_set_aside};
    def.on_start = [&](const pl::Simulation& simulation) {
        fmt::print("{}", explain_choice(simulation.device()));
        describe(simulation, scene);
    };
    try {
        return work(scene, def);
    } catch (const pl::InputError& error) {
        throw error.in_file(options.scene.string());
    }
}

/// Of the solids that have the greatest.
void report_peaks(std::vector<pl::TimedPeak> peaks) {
    std::erase_if(peaks, [](const pl::TimedPeak& own) { return !own.peak.error || own.peak.von_mises == 0; });
    std::ranges::stable_sort(peaks, std::greater{}, [](const pl::TimedPeak& own) { return own.peak.von_mises; });
    peaks.resize(std::min<std::size_t>(peaks.size(), 3));
    for (const auto& [body, time, peak] : peaks) {
        const pl::StressError error = peak.error.value_or(pl::StressError{});
        fmt::print("{}.max_von_mises is {:.4g}, at [{:.4g}, {:.4g}, {:.4g}] and time {:.6g}: {}{}.\n", body,
                   peak.von_mises, peak.point.x, peak.point.y, peak.point.z, time, error.verdict(),
                   error.singular ? ", so it grows as the mesh is refined"
                                  : fmt::format(", with an error of about {:.1f}%", 100 * error.at_peak));
    }
}

int conclude(const pl::Summary& summary, const pl::Scene& scene, const pl::RunDef& def) {
    const std::filesystem::path& folder = def.folder;
    const auto& fields = scene.def().output.fields;
    const std::string results =
        fields && fields->empty()
            ? fmt::format("See {}, or {}", (folder / "report.html").string(), (folder / "history.csv").string())
            : fmt::format("Open {} in ParaView, or {} in a browser", (folder / "scene.pvd").string(),
                          (folder / "report.html").string());
    if (summary.status == pl::Summary::Status::finished) {
        report_peaks(summary.peaks);
        const auto& [setup, simulate, write] = summary.seconds;
        fmt::print("Finished {} step{} in {}. {}\n", summary.statistics.steps, summary.statistics.steps == 1 ? "" : "s",
                   format_duration(setup + simulate + write + summary.checkpoint_seconds), results);
        return done;
    }
    const bool interrupted = summary.status == pl::Summary::Status::interrupted;
    say(stderr, fmt::format("pliant: {}\n", !interrupted      ? summary.error
                                            : def.checkpoints ? "interrupted; add --resume to go on"
                                                              : "interrupted"));
    if (summary.frames > 0) {
        say(stderr, fmt::format("The frames up to time {:.6g} are complete. {}\n", summary.time, results));
    }
    return interrupted ? 128 + caught_signal() : failed;
}

} // namespace

int run(const SceneOptions& options) {
    return with_scene(options, [](const pl::Scene& scene, pl::RunDef& def) {
        const pl::TimeDef& time = scene.def().time;
        ProgressMeter meter;
        std::int64_t first_step = 0;
        def.on_start = [&, announce = def.on_start](const pl::Simulation& simulation) {
            announce(simulation);
            if (simulation.time() > 0) {
                fmt::print("Resuming from time {:.6g}.\n", simulation.time());
            }
            first_step = simulation.statistics().steps;
            catch_signals();
            meter.start(simulation.time() / time.end);
        };
        def.on_warning = [&](const std::string& warning) {
            meter.clear();
            print_warnings({&warning, 1});
        };
        def.on_progress = [&](const pl::Progress& progress) {
            meter.show(progress.time / time.end, [&](double seconds) {
                const double rate = static_cast<double>(progress.steps - first_step) *
                                    static_cast<double>(progress.particles) / seconds;
                return fmt::format("frame {}/{}  {}", progress.frame, time.frames,
                                   progress.particles > 0 ? fmt::format("{:.1f}M particle-steps/s", rate / 1e6)
                                                          : fmt::format("step {}", progress.steps));
            });
            return caught_signal() == 0;
        };
        const pl::Summary summary = pl::run(scene, def);
        meter.clear();
        return conclude(summary, scene, def);
    });
}

int check(const SceneOptions& options) {
    return with_scene(options, [&](const pl::Scene& scene, const pl::RunDef& def) {
        const pl::Simulation simulation = pl::check(scene, def);
        print_warnings(simulation.warnings());
        def.on_start(simulation);
        fmt::print("{} can be run.\n", options.scene.string());
        return int{done};
    });
}

} // namespace cli
