#include "study/statistics.h"

#include "study/distributions.h"

#include <algorithm>

namespace pl::study {
namespace {

/// Of values less a reference.
struct Sums {
    double count = 0, values = 0, squares = 0;
    double groups = 0, first_order = 0, total_order = 0;

    void add(const Sums& other, double factor = 1) {
        count += factor * other.count;
        values += factor * other.values;
        squares += factor * other.squares;
        groups += factor * other.groups;
        first_order += factor * other.first_order;
        total_order += factor * other.total_order;
    }

    double mean() const { return values / count; }
    double variance() const { return max(squares / count - mean() * mean(), 0.0); }
};

/// A figure of all the replicates together, and its standard error by leaving out each in turn (the jackknife). For a
/// mean, that is the deviation of the replicates' means over the root of their number.
template <class Figure>
std::pair<Estimate, double> estimate(std::span<const Sums> replicates, const Figure& figure) {
    Sums all;
    for (const Sums& own : replicates) {
        all.add(own);
    }
    std::vector<double> without;
    double mean = 0, squares = 0;
    const auto count = static_cast<double>(replicates.size());
    for (const Sums& own : replicates) {
        Sums rest = all;
        rest.add(own, -1);
        mean += without.emplace_back(rest.count > 0 ? figure(rest) : NAN) / count;
    }
    for (const double value : without) {
        squares += (value - mean) * (value - mean);
    }
    const double value = all.count > 0 ? figure(all) : NAN, error = sqrt((count - 1) / count * squares);
    const double margin = student_factor(static_cast<int>(replicates.size())) * error;
    return {{value, value - margin, value + margin}, error};
}

std::vector<Sums> sum_draws(const Design& design, Values values, int samples, double reference) {
    std::vector<Sums> sums(design.study().replicates);
    for (std::size_t number = 0; number < values.size(); ++number) {
        const Run run = design.run(number);
        if (const double value = values[number] - reference;
            run.role < design.free_roles() && run.sample < samples && !std::isnan(value)) {
            sums[run.replicate].add({1, value, value * value});
        }
    }
    return sums;
}

/// The estimators of Saltelli et al. (2010) for the first order, and of Jansen (1999) for the total. A sample counts
/// only if all three of its runs are there.
std::vector<Sums> sum_effects(const Design& design, Values values, int input, double mean) {
    std::vector<Sums> sums(design.study().replicates);
    for (std::size_t first = 0; first < values.size(); first += design.roles()) {
        const double a = values[first + Run::role_a] - mean, b = values[first + Run::role_b] - mean;
        const double change = values[first + Run::first_mixed + input] - values[first + Run::role_a];
        if (!std::isnan(b + change)) {
            sums[design.run(first).replicate].add({2, a + b, a * a + b * b, 1, b * change, change * change / 2});
        }
    }
    return sums;
}

} // namespace

std::vector<double> values_of(std::span<const Record> records, std::size_t output) {
    std::vector<double> values;
    for (const Record& record : records) {
        values.push_back(record.failed ? NAN : record.outputs[output]);
    }
    return values;
}

std::pair<Estimate, double> mean_of(const Design& design, Values values, int samples) {
    const auto found = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
    const double reference = found != values.end() ? *found : 0;
    const auto [mean, error] = estimate(sum_draws(design, values, samples, reference), std::mem_fn(&Sums::mean));
    return {{reference + mean.value, reference + mean.low, reference + mean.high}, error};
}

OutputStatistics statistics_of(const Design& design, Values values) {
    const Study& study = design.study();
    OutputStatistics found;
    std::tie(found.mean, found.standard_error) = mean_of(design, values, study.samples);
    // Squares about an estimated mean fall short by the square of its error.
    const double shortfall = std::isnan(found.standard_error) ? 0 : found.standard_error * found.standard_error;
    found.deviation = estimate(sum_draws(design, values, study.samples, found.mean.value), [&](const Sums& sums) {
                          return sqrt(sums.variance() + shortfall);
                      }).first;
    const std::vector<double> sorted = sorted_draws(design, values);
    std::ranges::transform(OutputStatistics::levels, found.quantiles.begin(),
                           [&](double level) { return quantile_of(sorted, level); });
    for (int input = 0; input < design.roles() - Run::first_mixed; ++input) {
        const std::vector<Sums> sums = sum_effects(design, values, input, found.mean.value);
        const auto index = [&](double Sums::* part) {
            return estimate(sums, [&](const Sums& own) { return own.*part / own.groups / own.variance(); }).first;
        };
        found.first_order.push_back(index(&Sums::first_order));
        found.total_order.push_back(index(&Sums::total_order));
    }
    return found;
}

std::vector<double> sorted_draws(const Design& design, Values values) {
    std::vector<double> draws;
    for (std::size_t number = 0; number < values.size(); ++number) {
        if (design.run(number).role < design.free_roles() && !std::isnan(values[number])) {
            draws.push_back(values[number]);
        }
    }
    std::ranges::sort(draws);
    return draws;
}

double failed_share(const Design& design, std::span<const Record> records) {
    const auto failed = std::ranges::count_if(
        records, [&](const Record& record) { return record.failed && record.run.role < design.free_roles(); });
    return static_cast<double>(failed) * design.roles() / design.free_roles() / static_cast<double>(records.size());
}

double quantile_of(Values sorted, double level) {
    if (sorted.empty()) {
        return NAN;
    }
    const auto count = static_cast<double>(sorted.size());
    const double place = std::clamp(level * count - 0.5, 0.0, count - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[min(below + 1, sorted.size() - 1)], place - floor(place));
}

std::pair<double, double> quantile_bounds(Values sorted, double level, double failed_share) {
    const double low = (level - failed_share) / (1 - failed_share), high = level / (1 - failed_share);
    return {low > 0 ? quantile_of(sorted, low) : -HUGE_VAL, high < 1 ? quantile_of(sorted, high) : HUGE_VAL};
}

} // namespace pl::study
