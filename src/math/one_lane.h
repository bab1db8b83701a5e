#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

namespace pl {

/// What DoubleLanes is to a processor with SIMD, this is to one without, and to a GPU's thread.
struct OneLane {
    using Real = double;
    static constexpr Index width = 1;

    template <class Number>
    PL_HD static Real load(const Number* from) {
        return *from;
    }
    template <class Number>
    PL_HD static void store(Number* to, Real value) {
        *to = static_cast<Number>(value);
    }
    PL_HD static Vec3 gather(const Vec3* values, const Index* indices) { return values[*indices]; }
};

} // namespace pl
