// Gives the grid two sides where material must not feel what is across a thin collider or a slit.
//
// A particle near such a divide is labelled with the direction in which that lies, and each label has its own copy of
// the nodes. At each node, the copies that face each other across a divide stay apart, as in CPIC (Hu et al. 2018) and
// field-gradient partitioning (Homel and Herbold 2017). All others are joined again, which is the same as one grid.
#pragma once

#include "pliant/math.h"

#include <cstdint>

namespace pl::mpm {

/// Particles that are further apart than this share no node.
constexpr float stencil_width = 3;

/// A bit for each side's number.
using SideSet = std::uint32_t;

struct Side {
    static constexpr int bits = 7;

    /// What the divide is. The last two are between parts of the body itself.
    enum Divide : std::uint8_t {
        collider = 0,
        slit = 32, ///< They began near each other, and face to face.
        fold = 64, ///< They have come together since, so only a jump in the material parts them: see material_jumps.h.
    };

    /// 0 for none. Otherwise one of 26 directions, plus the Divide.
    std::uint8_t code = 0;

    PL_HD static Side toward(const Vector3<float>& direction, Divide divide) {
        const auto digit = [&](int axis) { return direction[axis] > 0.38F ? 1 : direction[axis] < -0.38F ? 2 : 0; };
        return {static_cast<std::uint8_t>(9 * digit(0) + 3 * digit(1) + digit(2) + divide)};
    }

    PL_HD bool faces_own_body() const { return code >= slit; }
    PL_HD bool is_fold() const { return code >= fold; }
    PL_HD int number() const { return code % slit; }
    PL_HD bool is_in(SideSet set) const { return (set >> number() & 1) != 0; }

    /// To one of the 26 neighbours of a cell, or zero.
    PL_HD Vector3<float> step() const {
        const auto part = [](int digit) { return digit == 2 ? -1.0F : static_cast<float>(digit); };
        return {part(number() / 9), part(number() / 3 % 3), part(number() % 3)};
    }
    PL_HD Vector3<float> direction() const { return step() / sqrt(max(dot(step(), step()), 1.0F)); }

    /// The sides whose directions make an obtuse angle with `axis`, with a cosine below -`least`.
    PL_HD static SideSet against(const Vector3<float>& axis, float least) {
        SideSet set = 0;
        PL_UNROLL
        for (std::uint8_t high = 0; high < 3; ++high) {
            PL_UNROLL
            for (std::uint8_t low = 0; low < 9; ++low) {
                const Side side{static_cast<std::uint8_t>(9 * high + low)};
                set |= dot(side.direction(), axis) < -least ? SideSet{1} << side.code : 0;
            }
        }
        return set;
    }

    PL_HD SideSet opposed() const { return against(direction(), 0.55F); }
};

} // namespace pl::mpm
