#pragma once

#include "pliant/portable.h"

namespace pl {

/// The value at a point of the field that has these values at an element's nodes.
template <class Basis, class T, class Point>
PL_HD T interpolate(const T* at_nodes, const Point& at) {
    const auto weights = Basis::shape_values(at);
    T sum{};
    for (int n = 0; n < Basis::nodes; ++n) {
        sum = sum + weights[n] * at_nodes[n];
    }
    return sum;
}

} // namespace pl
