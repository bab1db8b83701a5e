// SIMD lanes, for the units that are compiled once for each instruction set. PLIANT_ISA names the set.
#pragma once

#include "pliant/math.h"

#include <cstdint>

#ifndef PLIANT_ISA_SCALAR
#include <xsimd/xsimd.hpp>
#endif

namespace pl {
inline namespace PLIANT_ISA {

#ifdef PLIANT_ISA_SCALAR

using Lanes = float;
using LaneMask = bool;
constexpr int lane_count = 1;

PL_HD Lanes load_lanes(const float* from) {
    return *from;
}
PL_HD void store_lanes(float* to, Lanes lanes) {
    *to = lanes;
}
PL_HD Lanes load_lanes(const std::int32_t* from, std::int32_t base) {
    return static_cast<float>(*from - base);
}
PL_HD void store_truncated(std::int32_t* to, Lanes lanes) {
    *to = static_cast<std::int32_t>(lanes);
}
PL_HD bool any_lane(LaneMask mask) {
    return mask;
}

#else

using Lanes = xsimd::simd_type<float>;
using LaneMask = xsimd::simd_bool_type<float>;
constexpr int lane_count = Lanes::size;

PL_HD Lanes load_lanes(const float* from) {
    return xsimd::load_unaligned(from);
}
PL_HD void store_lanes(float* to, const Lanes& lanes) {
    lanes.store_unaligned(to);
}

PL_HD void store_truncated(std::int32_t* to, const Lanes& lanes) {
    xsimd::to_int(lanes).store_unaligned(to);
}
PL_HD bool any_lane(const LaneMask& mask) {
    return xsimd::any(mask);
}

/// from[lane] - base, subtracted exactly before it is rounded to float.
PL_HD Lanes load_lanes(const std::int32_t* from, std::int32_t base) {
    return xsimd::to_float(xsimd::load_unaligned(from) - xsimd::simd_type<std::int32_t>(base));
}

#endif

PL_HD float largest_lane(const Lanes& lanes) {
    float values[lane_count];
    store_lanes(values, lanes);
    float largest = values[0];
    for (const float value : values) {
        largest = max(largest, value);
    }
    return largest;
}

/// Treats subnormal floats as zero on this thread while it lives. The squares of the tiny strains ahead of a wave are
/// subnormal, and x86 processors are up to a hundred times slower on those.
class FlushSubnormals {
#ifdef __SSE__
public:
    PL_HD FlushSubnormals() : saved_(__builtin_ia32_stmxcsr()) { __builtin_ia32_ldmxcsr(saved_ | flush_bits); }
    PL_HD ~FlushSubnormals() { __builtin_ia32_ldmxcsr(saved_); }
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;

private:
    static constexpr unsigned flush_bits = 0x8040; // flush-to-zero and denormals-are-zero
    unsigned saved_;
#endif
};

} // namespace PLIANT_ISA
} // namespace pl
