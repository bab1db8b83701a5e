#pragma once

#include "pliant/base/integers.h"
#include "pliant/math.h"

namespace pl::linalg {

/// Each pass of a V-cycle is a product with a matrix, and then work on that row alone. This is the latter, so that the
/// two can be one loop.
struct CycleStep {
    enum class Kind {
        store,    ///< The product is x.
        start,    ///< It is the right-hand side. Smooths from zero.
        smooth,   ///< It is the matrix times `last`. Updates the residual, and smooths.
        residual, ///< Likewise, with no smoothing.
        correct,  ///< It is the coarse correction.
    };

    Kind kind;
    Vec3* x;
    Vec3* residual = nullptr;
    const Mat3* inverses = nullptr;
    const Vec3* last = nullptr; ///< The last change of x.
    Vec3* change = nullptr;
    double carry = 0, gain = 0;

    PL_HD void operator()(Index row, const Vec3& product) const {
        if (kind == Kind::store) {
            x[row] = product;
            return;
        }
        Vec3 step = product;
        if (kind != Kind::correct) {
            const Vec3 left = kind == Kind::start ? product : residual[row] - product;
            residual[row] = left;
            if (kind == Kind::residual) {
                return;
            }
            step = gain * (inverses[row] * left);
            if (carry > 0) {
                step += carry * last[row];
            }
        }
        change[row] = step;
        x[row] = kind == Kind::start ? step : x[row] + step;
    }
};

} // namespace pl::linalg
