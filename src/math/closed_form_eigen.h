// The principal axes of a symmetric matrix to the rounding of a float, with no iteration (Scherzinger and Dohrmann
// 2008). The cubic is solved only for the eigenvalue that is furthest from the others, which is well conditioned. One
// rotation in the plane across its axis gives the other two, however close they are.
#pragma once

#include "math/svd.h"

namespace pl {
namespace eigen_steps {

/// The root of x^3 = 3 x + d that is greatest in size, for d from -2 to 2: a fit, and a step of Newton's method.
template <class T>
PL_HD T outer_root(const T& d) {
    T size = abs(d);
    T guess = (T(1.7321238F) + T(0.1654042F) * size) + size * size * (T(0.0023609F) * size - T(0.0204405F));
    T square = guess * guess, root = guess - (guess * (square - T(3.0F)) - size) / (T(3.0F) * square - T(3.0F));
    return select(d < T(0.0F), -root, root);
}

/// The eigenvector of that eigenvalue. Every row of the shifted matrix's adjugate is along it, and the longest is used.
template <class T>
PL_HD Vector3<T> outer_axis(const Matrix3<T>& deviator) {
    Matrix3<T> scaled = (T(1.0F) / sqrt(T(1.0F / 6) * dot(deviator, deviator) + T(1e-37F))) * deviator;
    Matrix3<T> shifted = add_diagonal(scaled, -outer_root(determinant(scaled)));
    auto [x, y, z] = cofactor(shifted);
    Vector3<T> longest = svd_steps::pick(max(x.x, y.y) >= z.z, svd_steps::pick(x.x >= y.y, x, y), z);
    return (T(1.0F) / sqrt(dot(longest, longest))) * longest;
}

/// A rotation whose first row is this unit vector (Duff et al. 2017).
template <class T>
PL_HD Matrix3<T> frame_along(const Vector3<T>& axis) {
    T sign = select(axis.z < T(0.0F), T(-1.0F), T(1.0F)), scale = T(-1.0F) / (sign + axis.z);
    T mixed = axis.x * axis.y * scale;
    return {axis,
            {T(1.0F) + sign * axis.x * axis.x * scale, sign * mixed, -sign * axis.x},
            {mixed, sign + axis.y * axis.y * scale, -axis.y}};
}

} // namespace eigen_steps

/// As principal_of. It has no branches either, and far fewer roots and divisions that wait for each other.
template <class T>
PL_HD Principal<T> closed_form_principal(const Matrix3<T>& symmetric) {
    // From differences, so that its trace is zero to its own rounding, however large the mean is.
    T xy = T(1.0F / 3) * (symmetric.x.x - symmetric.y.y), yz = T(1.0F / 3) * (symmetric.y.y - symmetric.z.z);
    T zx = T(1.0F / 3) * (symmetric.z.z - symmetric.x.x);
    Matrix3<T> deviator{{xy - zx, symmetric.x.y, symmetric.x.z},
                        {symmetric.x.y, yz - xy, symmetric.y.z},
                        {symmetric.x.z, symmetric.y.z, zx - yz}};
    Matrix3<T> axes = eigen_steps::frame_along(eigen_steps::outer_axis(deviator)), images = axes * deviator;
    T first = dot(axes.x, images.x), half_gap = T(0.5F) * (dot(axes.y, images.y) - dot(axes.z, images.z));
    Principal<T> found{axes, {first, half_gap - T(0.5F) * first, -half_gap - T(0.5F) * first}};
    Vector3<T> across{dot(axes.y, images.z), T(0.0F), T(0.0F)};
    svd_steps::rotate<1, 2>(found, across);
    return {found.axes, found.values + splat(symmetric.x.x - deviator.x.x)};
}

} // namespace pl
