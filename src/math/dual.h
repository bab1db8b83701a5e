// A dual number: a value and its derivative along one direction, for forward-mode automatic differentiation.
#pragma once

#include "pliant/math.h"

namespace pl {

template <class T>
struct Dual {
    T value, slope;

    PL_HD Dual() : value(0.0), slope(0.0) {}
    PL_HD Dual(const T& at, const T& derivative) : value(at), slope(derivative) {}
    template <class Constant>
    PL_HD explicit Dual(const Constant& constant) : value(constant), slope(0.0) {}

    PL_HD friend Dual operator+(const Dual& a, const Dual& b) { return {a.value + b.value, a.slope + b.slope}; }
    PL_HD friend Dual operator-(const Dual& a, const Dual& b) { return {a.value - b.value, a.slope - b.slope}; }
    PL_HD friend Dual operator-(const Dual& a) { return {-a.value, -a.slope}; }
    PL_HD friend Dual operator*(const Dual& a, const Dual& b) {
        return {a.value * b.value, a.slope * b.value + a.value * b.slope};
    }
    PL_HD friend Dual operator/(const Dual& a, const Dual& b) {
        T reciprocal = T(1.0) / b.value, quotient = a.value * reciprocal;
        return {quotient, (a.slope - quotient * b.slope) * reciprocal};
    }

    PL_HD friend Dual log(const Dual& a) { return {log(a.value), a.slope / a.value}; }
    PL_HD friend Dual log1p(const Dual& a) { return {log1p(a.value), a.slope / (a.value + T(1.0))}; }
    PL_HD friend Dual expm1(const Dual& a) {
        T result = expm1(a.value);
        return {result, a.slope * (result + T(1.0))};
    }
    PL_HD friend Dual exp(const Dual& a) {
        T result = exp(a.value);
        return {result, a.slope * result};
    }
    PL_HD friend Dual sqrt(const Dual& a) {
        T root = sqrt(a.value);
        return {root, a.slope / (root + root)};
    }
    PL_HD friend Dual min(const Dual& a, const Dual& b) {
        return {min(a.value, b.value), select(b.value < a.value, b.slope, a.slope)};
    }
    PL_HD friend Dual max(const Dual& a, const Dual& b) {
        return {max(a.value, b.value), select(a.value < b.value, b.slope, a.slope)};
    }
    PL_HD friend const T& value_of(const Dual& a) { return a.value; }
};

template <class T>
PL_HD Vector3<Dual<T>> make_dual(const Vector3<T>& at, const Vector3<T>& along) {
    return {{at.x, along.x}, {at.y, along.y}, {at.z, along.z}};
}

template <class T>
PL_HD Matrix3<Dual<T>> make_dual(const Matrix3<T>& at, const Matrix3<T>& along) {
    return {make_dual(at.x, along.x), make_dual(at.y, along.y), make_dual(at.z, along.z)};
}

template <class T>
PL_HD Matrix3<T> values_of(const Matrix3<Dual<T>>& m) {
    return {{m.x.x.value, m.x.y.value, m.x.z.value},
            {m.y.x.value, m.y.y.value, m.y.z.value},
            {m.z.x.value, m.z.y.value, m.z.z.value}};
}

template <class T>
PL_HD Matrix3<T> slopes_of(const Matrix3<Dual<T>>& m) {
    return {{m.x.x.slope, m.x.y.slope, m.x.z.slope},
            {m.y.x.slope, m.y.y.slope, m.y.z.slope},
            {m.z.x.slope, m.z.y.slope, m.z.z.slope}};
}

} // namespace pl
