#include "study/sample_run.h"

#include "base/text.h"
#include "io/history.h"
#include "pliant/error.h"
#include "run/frame_writer.h"
#include "sim/device_choice.h"
#include "sim/restart_points.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace pl::study {
namespace {

/// The band over time is drawn from this many samples of this many replicates, at no more than this many intervals.
constexpr int band_samples = 256, band_replicates = 8, band_intervals = 100;

/// Where each output's column is in a row of the history.
std::vector<std::size_t> find_columns(const Study& study, const Snapshot& snapshot) {
    std::vector<std::string> names;
    for (const auto& cell : history_row(snapshot)) {
        names.push_back(cell.first);
    }
    std::vector<std::size_t> places;
    for (const auto& [name, column, take] : study.outputs) {
        places.push_back(std::ranges::find(names, column) - names.begin());
        if (places.back() == names.size()) {
            throw InputError("study.outputs." + name + ".column",
                             fmt::format("the history has no column {}; {}", quote(column), suggest(column, names)));
        }
    }
    return places;
}

double taken(std::span<const double> values, const StudyOutput& output) {
    const Take take = output.take;
    values = values.subspan(is_reaction_column(output.column) ? 1 : 0);
    if (take == Take::mean) {
        return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    }
    return take == Take::last ? values.back() : take == Take::min ? std::ranges::min(values) : std::ranges::max(values);
}

std::vector<float> thinned_history(std::span<const double> values) {
    const std::size_t frames = values.size() - 1, intervals = min<std::size_t>(frames, band_intervals);
    std::vector<float> history;
    for (std::size_t k = 0; k <= intervals; ++k) {
        history.push_back(
            static_cast<float>(std::clamp(values[(k * frames + intervals / 2) / intervals], -1e38, 1e38)));
    }
    return history;
}

/// It steps just as `run` would, so that a sample can be looked at again. Returns whether it reached the end.
bool simulate(const Study& study, const Sample& sample, const TimeDef& time, Simulation& simulation,
              const std::function<bool()>& keep_going, Record& record) {
    RestartPoints restart_points(simulation, [] {});
    for (std::size_t i = 0; i < study.inputs.size(); ++i) {
        record.inputs[i] =
            sample.fields[i].waves.empty() ? sample.values[i] : restart_points.mean_of_field(study.inputs[i].name);
    }
    std::vector<std::size_t> places;
    std::vector<std::vector<double>> columns(study.outputs.size());
    for (int frame = 0; frame <= time.frames; ++frame) {
        const double until = time_of_frame(time, frame);
        if (frame > 0) {
            simulation.advance_to(until, keep_going);
        }
        if (simulation.time() < until || !keep_going()) {
            return false;
        }
        const Snapshot snapshot = restart_points.readings();
        places = frame == 0 ? find_columns(study, snapshot) : places;
        const auto row = history_row(snapshot);
        for (std::size_t o = 0; o < columns.size(); ++o) {
            if (!std::isfinite(columns[o].emplace_back(row.at(places[o]).second))) {
                throw Error(fmt::format("at time {:.6g}, {} is not finite", until, study.outputs[o].column));
            }
        }
        restart_points.mark();
    }
    const auto [replicate, number, role] = record.run;
    for (std::size_t o = 0; o < columns.size(); ++o) {
        record.outputs.push_back(taken(columns[o], study.outputs[o]));
        if (role == Run::role_a && number < band_samples && replicate < band_replicates) {
            record.histories.push_back(thinned_history(columns[o]));
        }
    }
    return true;
}

Scene median_scene(const Design& design) {
    try {
        return design.study().make_scene(design.median());
    } catch (const InputError& error) {
        throw InputError(error.place(), error.problem() + " (each of study.inputs was put in, at its median)");
    }
}

} // namespace

std::optional<Record> run_sample(const Design& design, const Run& run, const Device& device,
                                 const std::function<bool()>& keep_going) {
    const Sample sample = design.sample(run);
    Record record{.run = run, .inputs = sample.values};
    for (std::size_t i = 0; i < sample.fields.size(); ++i) {
        record.inputs[i] = sample.fields[i].waves.empty() ? record.inputs[i] : NAN;
    }
    std::optional<Simulation> simulation;
    record.failed = true;
    try {
        const Scene scene = design.study().make_scene(sample).with_defaults_of(design.first_version());
        simulation.emplace(scene, device);
        if (!simulate(design.study(), sample, scene.def().time, *simulation, keep_going, record)) {
            return {};
        }
        record.failed = false;
    } catch (const DeviceError&) {
        throw;
    } catch (const InputError& error) { // Without the file, whose name may differ from rank to rank.
        record.cause = InputError(error.place(), error.problem()).what();
    } catch (const Error& error) {
        record.cause = error.what();
    }
    if (simulation) {
        record.warnings = simulation->warnings();
    }
    return record;
}

DryRun dry_run(const Design& design, const Device& device) {
    const Study& study = design.study();
    const Scene scene = median_scene(design);
    std::unique_ptr<Simulation> made;
    const auto set_up = [&](const Device& chosen) {
        made = std::make_unique<Simulation>(scene.with_defaults_of(design.first_version()), chosen);
    };
    const std::optional<std::string> passed_over = set_up_on_device(scene, device, set_up, design.size());
    Simulation& simulation = *made;
    const RestartPoints restart_points(simulation, [] {});
    find_columns(study, restart_points.readings());
    DryRun preview{scene, simulation.device(), simulation.statistics().memory, simulation.warnings()};
    if (passed_over) {
        preview.warnings.insert(preview.warnings.begin(), *passed_over);
    }
    for (const auto& [name, distribution] : study.inputs) {
        if (std::holds_alternative<CorrelatedField>(distribution) && std::isnan(restart_points.mean_of_field(name))) {
            throw InputError("study.inputs." + name, "no body has this field; give its material to one, or remove it");
        }
    }
    if (!std::has_single_bit(static_cast<unsigned>(study.samples))) {
        preview.warnings.push_back(
            fmt::format("study.samples is best a power of two, such as {}: the error may then be far less",
                        std::bit_ceil(static_cast<unsigned>(study.samples))));
    }
    if (design.first_version() < format_version) {
        preview.warnings.emplace_back("an earlier release began this study, so the runs that it finished lack the "
                                      "corrections in the changelog; to repeat them, leave out --resume");
    }
    if (study.replicates < 4) {
        preview.warnings.emplace_back(
            "the error is judged from the spread of study.replicates, so it needs several; use 8");
    }
    return preview;
}

} // namespace pl::study
