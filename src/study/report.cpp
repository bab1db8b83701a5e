#include "study/report.h"

#include "io/disk.h"
#include "io/html/page.h"
#include "pliant/version.h"
#include "study/charts.h"
#include "study/messages.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::study {
namespace {

using pl::html::escaped, pl::html::page;

constexpr std::size_t most_failures = 8;

struct Describe {
    std::string operator()(const Uniform& own) const {
        return fmt::format("uniform, from {:g} to {:g}", own.low, own.high);
    }
    std::string operator()(const Normal& own) const {
        return fmt::format("normal, of mean {:g} and deviation {:g}", own.mean, own.deviation);
    }
    std::string operator()(const Lognormal& own) const {
        return fmt::format("lognormal, of median {:g}; its logarithm has a deviation of {:g}", std::exp(own.mean),
                           own.deviation);
    }
    std::string operator()(const CorrelatedField& own) const {
        return fmt::format("a field, of mean {:g}, deviation {:g} and correlation length {:g}", own.mean, own.deviation,
                           own.correlation_length);
    }
};

/// With the digits that its interval leaves in no doubt, and two more.
std::string with_margin(const Estimate& estimate) {
    const double margin = estimate.high - estimate.value;
    if (!(margin > 0)) {
        return fmt::format("{:.6g}", estimate.value);
    }
    const double digits = floor(std::log10(abs(estimate.value) + margin)) - floor(std::log10(margin)) + 2;
    return fmt::format("{:.{}g} ± {:.2g}", estimate.value, static_cast<int>(min(digits, 15.0)), margin);
}

std::string list_failures(const StudyData& data) {
    const std::vector<MessageKind> kinds = kinds_of_failures(data.records);
    std::string list;
    for (const auto& [cause, first, runs] : std::span(kinds).first(min(kinds.size(), most_failures))) {
        list += fmt::format("<li>Run {}{}: {}\n", first, runs > 1 ? fmt::format(", and {} like it", runs - 1) : "",
                            escaped(cause));
    }
    return "<ul>" + list + (kinds.size() > most_failures ? "<li>samples.csv has the others." : "") + "</ul>\n";
}

std::string describe_study(const StudyData& data) {
    const Study& study = data.design.study();
    const auto [runs, finished, failed] = data.result.progress;
    std::string html = fmt::format(
        "<p>{} runs: {} scrambled Sobol replicates of {} samples{}, by pliant {}. Each ± is a 95% confidence interval, "
        "from the spread of the replicates. It is the error of sampling, and leaves out that of the mesh and the "
        "model.</p>\n",
        runs, study.replicates, study.samples,
        study.sensitivity ? fmt::format(", with {} runs for each", data.design.roles()) : "", version());
    html += "<table><tr><th>input<th>distribution\n";
    for (const auto& [name, distribution] : study.inputs) {
        html += fmt::format("<tr><td>{}<td>{}\n", escaped(name), std::visit(Describe{}, distribution));
    }
    html += "</table>\n";
    if (failed > 0) {
        html += fmt::format("<div class=\"alert\"><p><b>{} of the {} runs failed ({:.3g}%).</b> Every figure here is "
                            "of the runs that did not, and its ± "
                            "does not allow for the others. Runs seldom fail at random, so the true mean and deviation "
                            "could be anything, and the "
                            "true tails are probably worse. Only the quantiles have bounds that hold whatever the "
                            "failed runs would have given. "
                            "Sensitivities use only the samples whose runs all finished.</p>{}<p>To look at one, use "
                            "<code>pliant run SCENE --sample RUN</code>.</p></div>\n",
                            failed, runs, 100.0 * static_cast<double>(failed) / static_cast<double>(runs),
                            list_failures(data));
    }
    for (const std::string& warning : data.result.warnings) {
        html += fmt::format("<p><b>Warning:</b> {}.</p>\n", escaped(warning));
    }
    return html;
}

std::string list_quantiles(const OutputStatistics& found, Values sorted, double failed) {
    std::string levels = "<tr><th>quantile", values = "<tr><td>value", lows = "<tr><td>with the failed runs, at least",
                highs = "<tr><td>and at most";
    const double size = max(abs(sorted.front()), abs(sorted.back())), range = sorted.back() - sorted.front();
    const int digits = range > 0 ? 4 + static_cast<int>(std::clamp(std::log10(size / range), 0.0, 11.0)) : 6;
    const auto cell = [&](double value) {
        return std::isfinite(value) ? fmt::format("<td>{:.{}g}", value, digits) : "<td>unknown";
    };
    for (std::size_t q = 0; const double level : OutputStatistics::levels) {
        const auto [low, high] = quantile_bounds(sorted, level, failed);
        levels += fmt::format("<th>{:g}%", 100 * level);
        values += cell(found.quantiles[q++]);
        lows += cell(low);
        highs += cell(high);
    }
    return "<table>" + levels + values + (failed > 0 ? lows + highs : "") + "</table>\n";
}

std::string describe_output(const StudyData& data, std::size_t output) {
    const Study& study = data.design.study();
    const OutputStatistics& found = data.result.outputs[output];
    const Charts charts(data, output);
    if (charts.sorted().empty()) {
        return "";
    }
    constexpr std::array takes{"last", "smallest", "largest", "mean"};
    std::string html = fmt::format(
        "<h2>{}</h2>\n<p>The {} value of {} has a mean of <b>{}</b> and a standard deviation of <b>{}</b>.</p>\n",
        escaped(found.name), takes.at(static_cast<std::size_t>(study.outputs[output].take)),
        escaped(study.outputs[output].column), with_margin(found.mean), with_margin(found.deviation));
    if (!(found.deviation.value > 1e-6 * abs(found.mean.value)) && charts.sorted().size() > 1) {
        return html + "<p>It varies by a millionth or less, which may be only the solver's own error.</p>\n";
    }
    html += list_quantiles(found, charts.sorted(), failed_share(data.design, data.records));
    html += "<div class=\"charts\">" + charts.histogram() + charts.band_over_time() + charts.convergence() + "</div>\n";
    if (study.sensitivity) {
        html += "<h3>What it depends on</h3>\n<p>The first order, in blue, is the share of the variance that an input "
                "causes alone. "
                "The total, in yellow, adds what it causes together with others.</p>\n" +
                charts.sensitivity();
    }
    html += "<h3>Against each input</h3>\n<div class=\"charts\">";
    for (std::size_t input = 0; input < study.inputs.size(); ++input) {
        html += charts.against(input);
    }
    return html + "</div>\n";
}

} // namespace

void write_report(const StudyData& data, const std::filesystem::path& file) {
    std::string html = describe_study(data);
    for (std::size_t output = 0; output < data.result.outputs.size(); ++output) {
        html += describe_output(data, output);
    }
    write_file(file, page("pliant study", html));
}

} // namespace pl::study
