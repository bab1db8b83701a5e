#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

namespace pl {

/// The scalar counterpart of DoubleLanes, for a processor without SIMD and for a GPU thread.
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
    PL_HD static void scatter_add(Vec3* sums, const Index* indices, const Vec3& value) { sums[*indices] += value; }
};

} // namespace pl
