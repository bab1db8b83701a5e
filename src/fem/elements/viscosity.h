// Stiffness-proportional (Rayleigh) damping, for large motions. At small strains its stress is the time constant times
// the rate of the elastic stress. At any strain it only dissipates energy, and it does not damp a rigid rotation.
#pragma once

#include "dynamics/step.h"
#include "pliant/materials/common.h"

namespace pl::fem {

using dynamics::Rate;

struct Viscosity {
    double gain = 0; ///< The damping time constant over Rate::time. 0 for no damping.
    double carry = 0;
    double shear = 0, bulk = 0; ///< The moduli at rest.
    bool small_strain = false;

    /// Green's strain, with its trace replaced by J - 1, so that motion at constant volume meets no bulk viscosity.
    template <class T>
    PL_HD Matrix3<T> measure(const Matrix3<T>& h) const {
        if (small_strain) {
            return T(0.5) * (h + transpose(h));
        }
        return add_diagonal(deviator(T(0.5) * detail::left_stretch(transpose(h))),
                            T(1.0 / 3) * detail::volume_change(h));
    }

    /// `change` is the strain measure minus its past value.
    template <class T>
    PL_HD T energy(const Matrix3<T>& change) const {
        return T(gain * shear) * dot(deviator(change), change) + T(0.5 * gain * bulk) * trace(change) * trace(change);
    }

    template <class T>
    PL_HD Matrix3<T> first_piola(const Matrix3<T>& h, const Matrix3<T>& change) const {
        Matrix3<T> f = frame(h);
        return T(2 * gain * shear) * (f * deviator(change)) + (T(gain * bulk) * trace(change)) * cofactor(f);
    }

    /// A bound on the tangent modulus, as a constitutive model gives, without the factor `gain`.
    template <class T>
    PL_HD T stiffness(const Matrix3<T>& h) const {
        Matrix3<T> f = frame(h), normals = cofactor(f);
        return T(2 * shear) * detail::most_stretch_squared(add_diagonal(f, T(-1.0))) + T(bulk) * dot(normals, normals);
    }

private:
    template <class T>
    PL_HD Matrix3<T> frame(const Matrix3<T>& h) const {
        return small_strain ? Matrix3<T>::diagonal(T(1.0)) : add_diagonal(h, T(1.0));
    }
};

} // namespace pl::fem
