// From the runs of a study to what they say. Replicates are independent, so every error is judged from their spread.
#pragma once

#include "pliant/run_study.h"
#include "study/record.h"

namespace pl::study {

/// One output of each run of a design, in order. That of a run that failed is NaN.
using Values = std::span<const double>;

std::vector<double> values_of(std::span<const Record> records, std::size_t output);

OutputStatistics statistics_of(const Design& design, Values values);

/// The mean, from only the first samples of each replicate, and its standard error.
std::pair<Estimate, double> mean_of(const Design& design, Values values, int samples);

/// Of the runs that are samples in their own right, and did not fail.
std::vector<double> sorted_draws(const Design& design, Values values);
/// The share of those runs that failed.
double failed_share(const Design& design, std::span<const Record> records);

/// Linear between the sorted values, of which the kth stands at (k + 1/2) / n. NaN if there are none.
double quantile_of(Values sorted, double level);
/// Where it would lie whatever the runs that failed had given. An end may be infinite.
std::pair<double, double> quantile_bounds(Values sorted, double level, double failed_share);

} // namespace pl::study
