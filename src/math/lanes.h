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
PL_HD Lanes load_difference(const std::int32_t* from, std::int32_t base) {
    return static_cast<float>(*from - base);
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

PL_HD bool any_lane(const LaneMask& mask) {
    return xsimd::any(mask);
}

/// from[lane] - base, subtracted exactly before it is rounded to float.
PL_HD Lanes load_difference(const std::int32_t* from, std::int32_t base) {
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

/// Four floats in one register: the channels of a single item, where Lanes is one channel of many items.
using Quad = float __attribute__((vector_size(16)));

/// Transposes the 4x4 block whose rows are from[0], from[from_stride], ...
PL_HD void transpose_quads(const Quad* from, int from_stride, Quad* to, int to_stride) {
    const Quad a = from[0], b = from[from_stride], c = from[2 * from_stride], d = from[3 * from_stride];
    const Quad ab_low{a[0], b[0], a[1], b[1]}, ab_high{a[2], b[2], a[3], b[3]};
    const Quad cd_low{c[0], d[0], c[1], d[1]}, cd_high{c[2], d[2], c[3], d[3]};
    to[0] = Quad{ab_low[0], ab_low[1], cd_low[0], cd_low[1]};
    to[to_stride] = Quad{ab_low[2], ab_low[3], cd_low[2], cd_low[3]};
    to[2 * to_stride] = Quad{ab_high[0], ab_high[1], cd_high[0], cd_high[1]};
    to[3 * to_stride] = Quad{ab_high[2], ab_high[3], cd_high[2], cd_high[3]};
}

/// Turns one Quad for each lane into the three lanes of a vector and a fourth.
PL_HD void quads_to_lanes(const Quad* quads, Vector3<Lanes>& xyz, Lanes& w) {
#ifdef PLIANT_ISA_SCALAR
    xyz = {quads[0][0], quads[0][1], quads[0][2]};
    w = quads[0][3];
#else
    alignas(64) float channels[4][lane_count];
    for (int lane = 0; lane < lane_count; lane += 4) {
        transpose_quads(quads + lane, 1, reinterpret_cast<Quad*>(channels[0] + lane), lane_count / 4);
    }
    xyz = {load_lanes(channels[0]), load_lanes(channels[1]), load_lanes(channels[2])};
    w = load_lanes(channels[3]);
#endif
}

PL_HD void lanes_to_quads(const Vector3<Lanes>& xyz, const Lanes& w, Quad* quads) {
#ifdef PLIANT_ISA_SCALAR
    quads[0] = Quad{xyz.x, xyz.y, xyz.z, w};
#else
    alignas(64) float channels[4][lane_count];
    store_lanes(channels[0], xyz.x);
    store_lanes(channels[1], xyz.y);
    store_lanes(channels[2], xyz.z);
    store_lanes(channels[3], w);
    for (int lane = 0; lane < lane_count; lane += 4) {
        transpose_quads(reinterpret_cast<const Quad*>(channels[0] + lane), lane_count / 4, quads + lane, 1);
    }
#endif
}

/// Treats subnormal floats as zero on this thread while it lives. The squares of the tiny strains ahead of a wave are
/// subnormal, and x86 processors take up to a hundred times longer over those.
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
