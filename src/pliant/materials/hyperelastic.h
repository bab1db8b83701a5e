// An elastic material whose strain energy, per reference volume, is the user's own formula.
#pragma once

#include "pliant/formula.h"
#include "pliant/keyed.h"
#include "pliant/materials/common.h"

#include <map>

namespace pl {
namespace detail {
struct FormulaLaw;
}

struct Hyperelastic {
    double density = 0;
    Formula energy{};
    std::map<std::string, Keyed<double>> coefficients{}; ///< A scene file's `parameters`.
    Vec3 fibre{1, 0, 0}; ///< In the axes of the body's shape, so it turns with the shape. So does the sheet.
    Vec3 sheet{0, 1, 0}; ///< Only its part across the fibre counts.

    static constexpr const char* name = "hyperelastic";
    static constexpr auto parameters() {
        return std::array{Parameter<Hyperelastic>{"density", &Hyperelastic::density}};
    }

    detail::FormulaLaw law() const;
};

} // namespace pl
