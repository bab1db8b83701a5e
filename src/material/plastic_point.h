// A plastic law at a point of an element: its stress, what it will remember, and the consistent tangent.
#pragma once

#include "material/stress.h"

namespace pl {

template <class T>
class PlasticPoint;

/// See material/state.h.
template <class T>
struct PlasticState {
    Matrix3<T> plastic_inverse; ///< The inverse of the plastic part of F, less the identity.
    detail::InternalVariables<T> past;

    template <class Visitor>
    PL_HD void for_each_member(const Visitor& visit) {
        visit("plastic_inverse", plastic_inverse);
        visit("plastic_strain", past.plastic_strain);
        visit("plastic_volume", past.volume);
    }

    PL_HD PlasticPoint<T> step(const Law& law, const Matrix3<T>& h) const { return {law, h, *this}; }

    /// Its volume includes any voids that have opened in the material.
    PL_HD PointReport report(const Law& law, const Mat3& h) const {
        PointReport found = report_point(law, elastic_part(h), past);
        found.growth = detail::volume_change(h);
        return found;
    }

    PL_HD Matrix3<T> elastic_part(const Matrix3<T>& h) const { return h + plastic_inverse + h * plastic_inverse; }
};

template <class T>
class PlasticPoint {
public:
    /// At F = I + h, after one step from `state`.
    PL_HD PlasticPoint(const Law& law, const Matrix3<T>& h, const PlasticState<T>& state)
        : state_(state), elastic_(state.elastic_part(h)), svd_(svd_of<5>(elastic_)),
          inverse_(inverse(add_diagonal(h, T(1.0)))), trial_(hencky_strain(svd_.excess)),
          flow_(flow_of<true>(law, trial_, state.past)), kirchhoff_(along_axes(svd_.left, flow_.kirchhoff)) {}

    PL_HD Matrix3<T> first_piola() const { return kirchhoff_ * transpose(inverse_); }
    /// The stress is its derivative, for a `symmetric` law.
    PL_HD T potential() const { return flow_.energy + flow_.dissipated; }

    /// Like an elastic law's.
    PL_HD T stiffness(const Law& law) const {
        return plastic_stiffness(plastic_lame(law), flow_) *
               detail::most_stretch_squared(add_diagonal(inverse_, T(-1.0)));
    }

    PL_HD PlasticState<T> next() const {
        Vector3<T> change = flow_.strain - trial_;
        Matrix3<T> relaxed = along_axes(svd_.right, {expm1(change.x), expm1(change.y), expm1(change.z)});
        return {state_.plastic_inverse + relaxed + state_.plastic_inverse * relaxed, flow_.past};
    }

    /// How the principal stresses follow the principal values of b = F F^T, and how they follow a shear of it.
    struct Moduli {
        Matrix3<T> normal; ///< Row i is the derivative by value i.
        Vector3<T> shear;  ///< In the plane across each axis.
    };

    /// It is taken a hair from this strain, where no two principal values are the same. A point that has just come to
    /// rest on its yield surface is then inside it, so each step sets out with the elastic tangent.
    PL_HD Moduli moduli(const Law& law) const {
        T hair = T(1e-8) * max_norm(svd_.excess) + T(1e-14);
        Vector3<T> at = T(1 - 1e-6) * svd_.excess - hair * Vector3<T>{T(29.0), T(30.0), T(31.0)}, stress;
        const detail::InternalVariables<Dual<T>> past{Dual<T>(state_.past.plastic_strain), Dual<T>(state_.past.volume)};
        Moduli found;
        for (int axis = 0; axis < 3; ++axis) {
            Vector3<T> along{T(axis == 0 ? 1.0 : 0), T(axis == 1 ? 1.0 : 0), T(axis == 2 ? 1.0 : 0)};
            Vector3<Dual<T>> tau = flow_of<true>(law, hencky_strain(make_dual(at, along)), past).kirchhoff;
            found.normal[axis] = {tau.x.slope, tau.y.slope, tau.z.slope};
            stress = {tau.x.value, tau.y.value, tau.z.value};
        }
        found.shear = {(stress.y - stress.z) / (at.y - at.z), (stress.x - stress.z) / (at.x - at.z),
                       (stress.x - stress.y) / (at.x - at.y)};
        return found;
    }

    /// The derivative of the first Piola stress along a change of F.
    PL_HD Matrix3<T> tangent(const Moduli& moduli, const Matrix3<T>& along) const {
        Matrix3<T> half = (svd_.left * (along + along * state_.plastic_inverse)) *
                          transpose(svd_.left * add_diagonal(elastic_, T(1.0)));
        Matrix3<T> b = half + transpose(half);
        Vector3<T> normal = Vector3<T>{b.x.x, b.y.y, b.z.z} * moduli.normal;
        T yz = moduli.shear.x * b.y.z, xz = moduli.shear.y * b.x.z, xy = moduli.shear.z * b.x.y;
        Matrix3<T> turned{{normal.x, xy, xz}, {xy, normal.y, yz}, {xz, yz, normal.z}};
        return (transpose(svd_.left) * turned * svd_.left - kirchhoff_ * transpose(along * inverse_)) *
               transpose(inverse_);
    }

private:
    PlasticState<T> state_;
    Matrix3<T> elastic_;
    Svd<T> svd_;
    Matrix3<T> inverse_; ///< Of F.
    Vector3<T> trial_;
    detail::Flow<T> flow_;
    Matrix3<T> kirchhoff_;
};

} // namespace pl
