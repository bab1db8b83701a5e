// What the material models share. Each model is one struct in a file of its own, with:
//   - `density` and its own parameters, as doubles;
//   - `name`, its name in scene files, and `parameters()`, their names and ranges;
//   - `law()`, which gives the constants and formulas that kernels use.
// A law's formulas take the displacement gradient H = F - I, so that small strains keep their digits.
#pragma once

#include "pliant/math.h"

namespace pl {

/// A parameter of the material `Model`. Its value must lie strictly between the two bounds.
template <class Model>
struct Parameter {
    const char* name;
    double Model::* member;
    double above = 0;
    double below = 1e30;
    const char* advice = ""; ///< Added to the message that refuses a value.
};

namespace detail {

struct Lame {
    double mu = 0, lambda = 0;

    static Lame from(double young, double poisson) {
        return {young / (2 * (1 + poisson)), young * poisson / ((1 + poisson) * (1 - 2 * poisson))};
    }
};

/// What an explicit step needs to know of a point.
template <class T>
struct Response {
    Matrix3<T> kirchhoff; ///< J times the Cauchy stress.
    /// Bounds the energy's second derivative along any velocity gradient of norm 1. It sets the stable step.
    T stiffness;
};

/// J - 1, from the invariants of H, without ever adding 1 to it.
template <class T>
PL_HD T volume_change(const Matrix3<T>& h) {
    return trace(h) + (trace(cofactor(h)) + determinant(h));
}

} // namespace detail
} // namespace pl
