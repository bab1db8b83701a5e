// What the material models share. Each model is one struct in a file of its own, with:
//   - `density` and its own parameters, as doubles;
//   - `name`, its name in scene files, and `parameters()`, their names and ranges;
//   - `problem()`, if its parameters can be wrong together: what is wrong, or null;
//   - `law()`, which gives the constants and formulas that kernels use.
// An elastic law's formulas take the displacement gradient H = F - I, so that small strains keep their digits. It has:
//   - `domain`, the deformations that it is meant for;
//   - `energy(h)`, per rest volume, and its derivative `first_piola(h)`. Tangents are derived from that exactly;
//   - `stiffness(h)`, which bounds the energy's second derivative along any change of F of norm 1;
//   - `respond(h)`, the same facts in the form that particles use.
#pragma once

#include "pliant/math.h"

#include <array>

namespace pl {

/// A parameter of the material `Model`. Its value must lie strictly between the two bounds.
template <class Model>
struct Parameter {
    const char* name;
    double Model::* member;
    double above = 0;
    double below = 1e30;
    const char* advice = "";  ///< Added to the message that refuses a value.
    bool may_be_zero = false; ///< As well. A scene file may then leave it out, and it keeps its default.

    static constexpr Parameter not_negative(const char* name, double Model::* member) {
        return {name, member, 0, 1e30, "", true};
    }
};

namespace detail {

/// The parameters of a model that is given by Young's modulus and Poisson's ratio, and perhaps by more.
template <class Model, class... More>
constexpr auto elastic_parameters(const More&... more) {
    using P = Parameter<Model>;
    return std::array{P{"density", &Model::density}, P{"young", &Model::young},
                      P{"poisson", &Model::poisson, -1, 0.5, "for rubber, try 0.45 to 0.49"}, more...};
}

enum class Domain {
    positive_volume, ///< J > 0.
    any,             ///< Inverted material too, which pushes back out.
    small_strain,    ///< It takes no account of rotation, and its stress is Cauchy's as well as Piola's.
};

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
    /// Bounds the energy's second derivative along any velocity gradient of norm 1. It sets the stable time step.
    T stiffness;
};

/// J - 1, from the invariants of H, without ever adding 1 to it.
template <class T>
PL_HD T volume_change(const Matrix3<T>& h) {
    return trace(h) + (trace(cofactor(h)) + determinant(h));
}

/// F F^T - I. Of the transpose of H, it gives F^T F - I.
template <class T>
PL_HD Matrix3<T> left_stretch(const Matrix3<T>& h) {
    return h + transpose(h) + h * transpose(h);
}

/// A bound on the square of the largest principal stretch.
template <class T>
PL_HD T most_stretch_squared(const Matrix3<T>& h) {
    return T(1) + norm(left_stretch(h));
}

/// A bound on the second derivative of a function of J, from its first two derivatives.
template <class T>
PL_HD T volume_stiffness(const Matrix3<T>& h, const T& slope, const T& curvature) {
    Matrix3<T> normals = cofactor(add_diagonal(h, T(1)));
    return curvature * dot(normals, normals) + T(2) * abs(slope) * sqrt(most_stretch_squared(h));
}

// A law writes one of `respond` and `stiffness`, and takes the other from here.

template <class Law, class T>
PL_HD Response<T> response_from_piola(const Law& law, const Matrix3<T>& h) {
    return {law.first_piola(h) * transpose(add_diagonal(h, T(1))), law.stiffness(h) * most_stretch_squared(h)};
}

template <class Law, class T>
PL_HD T stiffness_from_response(const Law& law, const Matrix3<T>& h) {
    return law.respond(h).stiffness * most_stretch_squared(add_diagonal(inverse(add_diagonal(h, T(1))), T(-1)));
}

} // namespace detail
} // namespace pl
