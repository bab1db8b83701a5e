// Material that varies in space.
#pragma once

#include "pliant/math.h"

#include <string>
#include <vector>

namespace pl {

/// One draw of a lognormal random field: see docs/studies.md.
struct RandomField {
    struct Wave {
        Vec3 number{}; ///< In radians for each unit of length.
        double cosine = 0, sine = 0;
    };

    std::string name{}; ///< Of the study's input.
    double median = 1;
    std::vector<Wave> waves{}; ///< Their sum is the logarithm of the value over the median.

    double at(const Vec3& point) const;
};

/// Gives a parameter of a body's material, such as "young", the value of a field where the material starts.
struct Variation {
    std::string parameter{};
    RandomField field{};
    std::string set{}; ///< Of a solid with a material for each set, the one that varies.
};

} // namespace pl
