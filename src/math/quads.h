// Moves between Lanes, which hold one channel of many items, and Quads, which hold the four channels of one item.
#pragma once

#include "math/lanes.h"

#include <utility>

namespace pl {
inline namespace PLIANT_ISA {

using Quad = float __attribute__((vector_size(16)));

/// A full register of Quads. Shuffles are cheapest within a Quad, so those of one register are the items in lanes
/// `slot`, `slot` + 4, `slot` + 8 and so on, for a slot from 0 to 3.
constexpr int quad_count = (lane_count + 3) / 4, slot_count = lane_count < 4 ? lane_count : 4;
using Quads = float __attribute__((vector_size(16 * quad_count)));

/// Lanes as the compiler's own vector type, and back. A single lane is padded to a Quad.
#ifdef PLIANT_ISA_SCALAR
PL_HD Quads widen(Lanes lanes) {
    return Quads{lanes, 0, 0, 0};
}
PL_HD Lanes narrow(Quads wide) {
    return wide[0];
}
#else
PL_HD Quads widen(const Lanes& lanes) {
    return lanes;
}
PL_HD Lanes narrow(Quads wide) {
    return Lanes(wide);
}
#endif

template <int... Pick, int... I>
PL_HD Quads shuffle_quads(Quads a, Quads b, std::integer_sequence<int, I...> /*floats*/) {
    constexpr int pick[]{Pick...};
    return __builtin_shufflevector(a, b, (I / 4 * 4 + pick[I % 4] % 4 + pick[I % 4] / 4 * 4 * quad_count)...);
}

/// In every Quad, picks four of the eight floats that `a` (0 to 3) and `b` (4 to 7) have there.
template <int... Pick>
PL_HD Quads shuffle_quads(Quads a, Quads b) {
    return shuffle_quads<Pick...>(a, b, std::make_integer_sequence<int, 4 * quad_count>{});
}

/// Fills each Quad with the lane of its own item in `slot`, which should be known when compiling.
PL_HD Quads spread(Quads lanes, int slot) {
    return slot == 0   ? shuffle_quads<0, 0, 0, 0>(lanes, lanes)
           : slot == 1 ? shuffle_quads<1, 1, 1, 1>(lanes, lanes)
           : slot == 2 ? shuffle_quads<2, 2, 2, 2>(lanes, lanes)
                       : shuffle_quads<3, 3, 3, 3>(lanes, lanes);
}

/// Every second Quad of `a` and then of `b`, from the first or from the second.
template <int From, int... I>
PL_HD Quads alternate_quads(Quads a, Quads b, std::integer_sequence<int, I...> /*floats*/) {
    return __builtin_shufflevector(a, b, (4 * From + I / 4 * 8 + I % 4)...);
}

template <int From>
PL_HD Quads alternate_quads(Quads a, Quads b) {
    return alternate_quads<From>(a, b, std::make_integer_sequence<int, 4 * quad_count>{});
}

/// Keeps a product from being fused with each addition of it. Some processors have units that only add.
template <class Vector>
PL_HD Vector kept_apart(Vector product) {
#if defined(__AVX2__) && !defined(PLIANT_ISA_SCALAR)
    asm("" : "+v"(product));
#endif
    return product;
}

struct FourQuads {
    Quads rows[4];

    /// After a transpose of four channels: the Quad of the item in `lane`.
    PL_HD const Quad& operator[](unsigned lane) const {
        return reinterpret_cast<const Quad*>(&rows[lane % 4])[lane / 4];
    }
};

/// Four channels in lanes become the four slots, and the reverse.
PL_HD FourQuads transpose_quads(Quads a, Quads b, Quads c, Quads d) {
    const Quads ab_low = shuffle_quads<0, 4, 1, 5>(a, b), ab_high = shuffle_quads<2, 6, 3, 7>(a, b);
    const Quads cd_low = shuffle_quads<0, 4, 1, 5>(c, d), cd_high = shuffle_quads<2, 6, 3, 7>(c, d);
    return {{shuffle_quads<0, 1, 4, 5>(ab_low, cd_low), shuffle_quads<2, 3, 6, 7>(ab_low, cd_low),
             shuffle_quads<0, 1, 4, 5>(ab_high, cd_high), shuffle_quads<2, 3, 6, 7>(ab_high, cd_high)}};
}

PL_HD FourQuads to_quads(const Vector3<Lanes>& xyz, const Lanes& w) {
    return transpose_quads(widen(xyz.x), widen(xyz.y), widen(xyz.z), widen(w));
}

} // namespace PLIANT_ISA
} // namespace pl
