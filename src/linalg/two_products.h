// Two inner products in one pass, as terms of a sum.
#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

namespace pl::linalg {

struct TwoSums {
    double first = 0, second = 0;

    PL_HD friend TwoSums operator+(const TwoSums& a, const TwoSums& b) {
        return {a.first + b.first, a.second + b.second};
    }
};

/// Of a . b and c . d, each of which is left out if its first vector is null.
struct TwoProducts {
    const Vec3 *a, *b, *c, *d;

    PL_HD TwoSums operator()(Index i) const {
        return {a != nullptr ? dot(a[i], b[i]) : 0, c != nullptr ? dot(c[i], d[i]) : 0};
    }
};

} // namespace pl::linalg
