// The singular value decomposition of F = I + H. It has no branches, so it runs on SIMD lanes.
#pragma once

#include "pliant/math.h"

namespace pl {

/// A symmetric matrix is the sum of values[i] * outer(axes[i], axes[i]). The axes are a rotation.
template <class T>
struct Principal {
    Matrix3<T> axes;
    Vector3<T> values;
};

/// The matrix that has these values along these axes.
template <class T>
PL_HD Matrix3<T> along_axes(const Matrix3<T>& axes, const Vector3<T>& values) {
    return transpose(axes) * Matrix3<T>{values.x * axes.x, values.y * axes.y, values.z * axes.z};
}

namespace svd_steps {

/// Jacobi's rotation in the plane of P and Q. `across[i]` is the entry between the two axes that are not i.
template <int P, int Q, class T>
PL_HD void rotate(Principal<T>& found, Vector3<T>& across) {
    T entry = across[3 - P - Q], gap = T(0.5) * (found.values[Q] - found.values[P]);
    // The maximum guards against squares that underflow.
    T reach = max(abs(gap) + sqrt(gap * gap + entry * entry), abs(entry) + T(1e-37));
    T tangent = entry / select(gap < T(0.0), -reach, reach);
    T cosine = T(1.0) / sqrt(T(1.0) + tangent * tangent), sine = tangent * cosine;
    found.values[P] = found.values[P] - tangent * entry;
    found.values[Q] = found.values[Q] + tangent * entry;
    T with_p = across[Q], with_q = across[P];
    across[3 - P - Q] = T(0.0);
    across[Q] = cosine * with_p - sine * with_q;
    across[P] = sine * with_p + cosine * with_q;
    Vector3<T> p = found.axes[P], q = found.axes[Q];
    found.axes[P] = cosine * p - sine * q;
    found.axes[Q] = sine * p + cosine * q;
}

template <class T, class Mask>
PL_HD Vector3<T> pick(const Mask& first, const Vector3<T>& a, const Vector3<T>& b) {
    return {select(first, a.x, b.x), select(first, a.y, b.y), select(first, a.z, b.z)};
}

/// Puts the greater value at P. A quarter turn does it, so that the axes stay a rotation.
template <int P, int Q, class T>
PL_HD void order(Principal<T>& found) {
    const auto keep = found.values[P] >= found.values[Q];
    Principal<T> old = found;
    found.values[P] = select(keep, old.values[P], old.values[Q]);
    found.values[Q] = select(keep, old.values[Q], old.values[P]);
    found.axes[P] = pick(keep, old.axes[P], old.axes[Q]);
    found.axes[Q] = pick(keep, old.axes[Q], -old.axes[P]);
}

/// `v` as a unit vector or, if it has no length, `otherwise` as one.
template <class T>
PL_HD Vector3<T> direction(const Vector3<T>& v, const Vector3<T>& otherwise) {
    return normalized(pick(dot(v, v) > T(1e-36), v, otherwise));
}

} // namespace svd_steps

/// Four sweeps reach the rounding of a float, and five that of a double. The values are in no order.
template <int Sweeps, class T>
PL_HD Principal<T> principal_of(const Matrix3<T>& symmetric) {
    Principal<T> found{Matrix3<T>::diagonal(T(1.0)), {symmetric.x.x, symmetric.y.y, symmetric.z.z}};
    Vector3<T> across{symmetric.y.z, symmetric.x.z, symmetric.x.y};
    for (int sweep = 0; sweep < Sweeps; ++sweep) {
        svd_steps::rotate<0, 1>(found, across);
        svd_steps::rotate<0, 2>(found, across);
        svd_steps::rotate<1, 2>(found, across);
    }
    return found;
}

/// F is the sum of sigma[i] * outer(left[i], right[i]). Both sets of axes are rotations, and the singular values
/// descend in size; the last is negative if F is inverted.
template <class T>
struct Svd {
    Matrix3<T> left, right;
    Vector3<T> sigma;
    Vector3<T> excess; ///< sigma^2 - 1, which keeps the precision of a small strain.
};

/// It works from F F^T, so two singular values that are both near zero are resolved to only half the digits.
template <int Sweeps, class T>
PL_HD Svd<T> svd_of(const Matrix3<T>& h) {
    using namespace svd_steps;
    Principal<T> left = principal_of<Sweeps>(h + transpose(h) + h * transpose(h));
    order<0, 1>(left);
    order<1, 2>(left);
    order<0, 1>(left);

    Matrix3<T> images = left.axes * add_diagonal(h, T(1.0));
    Vector3<T> first = direction(images.x, left.axes.x);
    Vector3<T> beside =
        pick(abs(first.x) > T(0.5), Vector3<T>{-first.y, first.x, T(0.0)}, Vector3<T>{T(0.0), -first.z, first.y});
    Vector3<T> normal = cross(first, images.y);
    Vector3<T> second = direction(cross(normal, first), beside);
    Matrix3<T> right{first, second, cross(first, second)};
    return {left.axes, right, {dot(images.x, right.x), dot(images.y, right.y), dot(images.z, right.z)}, left.values};
}

} // namespace pl
