// Measures of stress that results report.
#pragma once

#include "material/law.h"

namespace pl {

PL_HD Mat3 cauchy_stress(const Law& any_law, const Mat3& h) {
    const Mat3 f = add_diagonal(h, 1.0);
    const Mat3 second_piola = visit_law(any_law, [&](const auto& law) { return law.second_piola(h); });
    return (1 / determinant(f)) * (f * second_piola * transpose(f));
}

PL_HD double von_mises(const Mat3& stress) {
    const Mat3 deviator = add_diagonal(stress, -trace(stress) / 3);
    return sqrt(1.5 * dot(deviator, deviator));
}

} // namespace pl
