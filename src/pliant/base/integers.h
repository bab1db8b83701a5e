#pragma once

#include "pliant/portable.h"

#include <cstdint>

namespace pl {

/// Counts and numbers the items of a field or a launch.
using Index = std::uint32_t;

/// The most items in one field or launch: half the range of Index, so that rounding a count up cannot wrap.
inline constexpr Index max_items = 0x7fffffff;

template <class T>
PL_HD constexpr T divide_up(T value, T step) {
    return (value + step - 1) / step;
}

template <class T>
PL_HD constexpr T round_up(T value, T step) {
    return divide_up(value, step) * step;
}

/// The first index below `count` for which holds(index), or `count`. Once it holds, it holds for all that follow.
template <class Predicate>
PL_HD Index first_where(Index count, const Predicate& holds) {
    Index low = 0;
    while (low < count) {
        const Index middle = (low + count) / 2;
        if (holds(middle)) {
            count = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/// The first of `count` ascending values that is not less than `wanted`, or `count`.
template <class T>
PL_HD Index lower_bound(const T* values, Index count, T wanted) {
    return first_where(count, [&](Index i) { return !(values[i] < wanted); });
}

} // namespace pl
