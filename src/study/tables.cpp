#include "study/tables.h"

#include "io/disk.h"
#include "io/history.h"
#include "pliant/version.h"
#include "run/own_results.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace pl::study {
namespace {

using Json = nlohmann::ordered_json;

std::string row_of(const Design& design, const Record& record) {
    const auto [replicate, sample, role] = record.run;
    const std::string part = role < Run::first_mixed ? (role == Run::role_a ? "A" : "B")
                                                     : "AB " + design.study().inputs[role - Run::first_mixed].name;
    std::string row = fmt::format("{},{},{},{}", design.number_of(record.run), replicate, sample, csv_cell(part));
    for (const double input : record.inputs) {
        row += std::isnan(input) ? "," : fmt::format(",{}", input);
    }
    for (std::size_t o = 0; o < design.study().outputs.size(); ++o) {
        row += record.failed ? "," : fmt::format(",{}", record.outputs[o]);
    }
    std::string note = record.cause;
    for (const std::string& warning : record.warnings) {
        note += (note.empty() ? "" : " | ") + warning;
    }
    return row + (record.failed ? ",failed," : ",ok,") + csv_cell(note);
}

Json figures_of(const StudyData& data, std::size_t output) {
    const Study& study = data.design.study();
    const OutputStatistics& found = data.result.outputs[output];
    Json json{{"column", study.outputs[output].column},
              {"mean", found.mean.value},
              {"mean_interval", {found.mean.low, found.mean.high}},
              {"standard_error", found.standard_error},
              {"std", found.deviation.value},
              {"std_interval", {found.deviation.low, found.deviation.high}}};
    const std::vector<double> sorted = sorted_draws(data.design, values_of(data.records, output));
    const double failed = failed_share(data.design, data.records);
    for (std::size_t q = 0; const double level : OutputStatistics::levels) {
        json["quantiles"][fmt::format("{}", level)] = found.quantiles[q++];
        if (failed > 0) {
            json["quantile_bounds"][fmt::format("{}", level)] = quantile_bounds(sorted, level, failed);
        }
    }
    for (const auto& [key, indices] :
         {std::pair{"first_order", &found.first_order}, {"total_order", &found.total_order}}) {
        for (std::size_t i = 0; const auto& [value, low, high] : *indices) {
            json[key][study.inputs[i].name] = value;
            json[key + std::string("_interval")][study.inputs[i++].name] = {low, high};
        }
    }
    return json;
}

} // namespace

void write_samples(const StudyData& data, const std::filesystem::path& file) {
    replace_file(file, [&](const std::filesystem::path& temporary) {
        std::ofstream out(temporary, std::ios::binary);
        out << samples_start;
        for (const StudyInput& input : data.design.study().inputs) {
            out << ',' << csv_cell(input.name);
        }
        for (const StudyOutput& output : data.design.study().outputs) {
            out << ',' << csv_cell(output.name);
        }
        out << ",status,note\n";
        for (const Record& record : data.records) {
            out << row_of(data.design, record) << '\n';
        }
        out.close();
        return !out.fail();
    });
}

void write_figures(const StudyData& data, const std::filesystem::path& file) {
    const Study& study = data.design.study();
    Json json{{"version", 1},
              {"status", data.result.status == StudyResult::Status::finished ? "finished" : "failed"},
              {"pliant", version()},
              {"seed", study.seed},
              {"samples", study.samples},
              {"replicates", study.replicates},
              {"runs", data.result.progress.runs},
              {"failed", data.result.progress.failed},
              {"warnings", data.result.warnings}};
    for (std::size_t o = 0; o < study.outputs.size(); ++o) {
        json["outputs"][study.outputs[o].name] = figures_of(data, o);
    }
    write_file(file, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

} // namespace pl::study
