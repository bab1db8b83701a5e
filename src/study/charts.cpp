#include "study/charts.h"

#include "io/html/plot.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl::study {

using pl::html::Axis, pl::html::escaped, pl::html::Plot, pl::html::Point;

namespace {

/// In all the scatter plots of a report.
constexpr std::size_t most_dots = 300'000;

std::string bar_of(const Estimate& index, const char* style, int y) {
    const auto place = [](double share) { return std::isnan(share) ? 0 : 300 * std::clamp(share, 0.0, 1.0); };
    const std::string whisker = std::isnan(index.low)
                                    ? ""
                                    : fmt::format(R"(<path class="frame" d="M{0:.1f} {1}v6m0 -3H{2:.1f}m0 -3v6"/>)",
                                                  place(index.low), y + 2, place(index.high));
    return fmt::format(R"(<rect class="{}" y="{}" width="{:.1f}" height="10"/>{})", style, y, place(index.value),
                       whisker);
}

std::string index_text(const Estimate& index) {
    const double value = abs(index.value) < 5e-4 ? 0 : index.value;
    return std::isnan(value)       ? "–"
           : std::isnan(index.low) ? fmt::format("{:.3f}", value)
                                   : fmt::format("{:.3f} ± {:.3f}", value, index.high - index.value);
}

} // namespace

Charts::Charts(const StudyData& data, std::size_t output)
    : data_(&data), output_(output), found_(&data.result.outputs[output]), values_(values_of(data.records, output)),
      sorted_(sorted_draws(data.design, values_)) {}

std::string Charts::histogram() const {
    const double low = sorted_.front(), range = sorted_.back() - low;
    const int count = range > 0 ? std::clamp(static_cast<int>(2 * std::cbrt(sorted_.size())), 4, 50) : 1;
    std::vector<double> shares(count);
    for (const double value : sorted_) {
        shares[range > 0 ? min(static_cast<int>(count * (value - low) / range), count - 1) : 0] +=
            100.0 / static_cast<double>(sorted_.size());
    }
    const double top = std::ranges::max(shares);
    Plot plot({found_->name, low, low + range}, {"% of runs", 0, top});
    for (int bin = 0; bin < count; ++bin) {
        plot.box({low + range * bin / count, 0}, {low + range * (bin + 1) / count, shares[bin]}, "bar");
    }
    plot.line(std::array{Point{found_->mean.value, 0}, Point{found_->mean.value, top}}, "line");
    return plot.figure("How the output is spread. The line is its mean.");
}

std::string Charts::band_over_time() const {
    std::vector<const std::vector<float>*> histories;
    for (const Record& record : data_->records) {
        if (output_ < record.histories.size() && record.histories[output_].size() > 1) {
            histories.push_back(&record.histories[output_]);
        }
    }
    constexpr std::array levels{0.05, 0.25, 0.5, 0.75, 0.95};
    std::array<std::vector<Point>, levels.size()> lines;
    Axis height{data_->design.study().outputs[output_].column};
    const std::size_t intervals = histories.empty() ? 0 : histories.front()->size() - 1;
    for (std::size_t k = 0; k <= intervals && intervals > 0; ++k) {
        std::vector<double> values(histories.size());
        std::ranges::transform(histories, values.begin(),
                               [&](const auto* history) { return (*history)[k * (history->size() - 1) / intervals]; });
        std::ranges::sort(values);
        for (std::size_t l = 0; l < levels.size(); ++l) {
            lines[l].push_back(
                {data_->end * static_cast<double>(k) / static_cast<double>(intervals), quantile_of(values, levels[l])});
            height.include(lines[l].back().y);
        }
    }
    Plot plot({"time", 0, data_->end}, height);
    plot.band(lines[0], lines[4], "band");
    plot.band(lines[1], lines[3], "band");
    plot.line(lines[2], "line");
    return plot.figure("Its column over time: the median, the middle half of the runs, and the middle 90%.");
}

std::string Charts::convergence() const {
    const Design& design = data_->design;
    std::vector<Point> errors, plain;
    Axis runs{.title = "runs", .logarithmic = true}, size{.title = "standard error", .logarithmic = true};
    for (int samples = 1, done = 0; done < design.study().samples;
         done = samples, samples = min(2 * samples, design.study().samples)) {
        const double count = 1.0 * samples * design.study().replicates * design.free_roles();
        errors.push_back({count, mean_of(design, values_, samples).second});
        plain.push_back({count, found_->deviation.value / sqrt(count)});
        runs.include(count);
        size.include(errors.back().y);
        size.include(plain.back().y);
    }
    Plot plot(runs, size);
    plot.line(plain, "line faint");
    plot.line(errors, "line");
    plot.dots(errors, "dot solid");
    return plot.figure("How the error of the mean falls with more samples. Plain Monte Carlo's is dashed.");
}

std::string Charts::against(std::size_t input) const {
    const Design& design = data_->design;
    const Study& study = design.study();
    const std::size_t dots = std::clamp<std::size_t>(most_dots / study.inputs.size() / study.outputs.size(), 16, 1024);
    const bool field = std::holds_alternative<CorrelatedField>(study.inputs[input].distribution);
    Axis across{study.inputs[input].name + (field ? ", mean" : "")}, height{found_->name};
    std::vector<Point> points;
    std::vector<double> failures;
    for (std::size_t k = 0; k < min(dots, design.size() / design.roles()); ++k) {
        const auto n = static_cast<int>(k);
        const std::size_t run = design.number_of({n % study.replicates, n / study.replicates, Run::role_a});
        points.push_back({data_->records[run].inputs[input], values_[run]});
        across.include(points.back().x);
        height.include(points.back().y);
        if (data_->records[run].failed) {
            failures.push_back(points.back().x);
        }
    }
    Plot plot(across, height);
    plot.dots(points, "dot");
    plot.rug(failures, "failure");
    return plot.figure(failures.empty() ? "" : "Red ticks are runs that failed.");
}

std::string Charts::sensitivity() const {
    std::string rows = "<table><tr><th>input<th>first order<th>total<th>share of the variance, from 0 to 1\n";
    for (std::size_t i = 0; i < found_->first_order.size(); ++i) {
        rows += fmt::format(
            R"(<tr><td>{}<td>{}<td>{}<td><svg class="bars" viewBox="-1 0 302 26"><rect class="track" width="300" height="26"/>{}{}</svg>{})",
            escaped(data_->design.study().inputs[i].name), index_text(found_->first_order[i]),
            index_text(found_->total_order[i]), bar_of(found_->first_order[i], "bar", 2),
            bar_of(found_->total_order[i], "total", 14), '\n');
    }
    const auto strays = [](const Estimate& index) { return index.value < -0.1 || index.value > 1.1; };
    const bool rough =
        std::ranges::any_of(found_->first_order, strays) || std::ranges::any_of(found_->total_order, strays);
    return rows + "</table>\n" +
           (rough ? "<p><b>A true share is from 0 to 1,</b> so these are rough. Raise <code>samples</code>.</p>\n"
                  : "");
}

} // namespace pl::study
