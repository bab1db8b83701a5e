#pragma once

namespace pl::study {

double normal_quantile(double level);

/// The half width of a 95% interval, in standard errors, for the mean of this many normal values. It is NaN for one.
double student_factor(int count);

} // namespace pl::study
