// What the plastic models share. They are isotropic, and split F into an elastic part times a plastic one. Such a law
// has `plastic`, its `lame` constants, and in place of the four formulas of an elastic law:
//   - `flow(trial, past)`, the return map, in the principal axes. `trial` is the elastic Hencky strain that the point
//     would have if it did not yield. Tangents are derived from that exactly, so it branches only by min and max.
#pragma once

#include "pliant/materials/common.h"

namespace pl::detail {

/// The internal variables of a material point.
template <class T>
struct InternalVariables {
    T plastic_strain; ///< The equivalent plastic strain.
    T volume;         ///< Each law has its own use for it. It starts from zero.
};

template <class T>
struct Flow {
    Vector3<T> strain, kirchhoff; ///< After the return.
    InternalVariables<T> past;
    T energy;     ///< Elastic, per rest volume.
    T dissipated; ///< In this return.
    T hardness;   ///< The moduli, over those at rest.
};

template <class T>
PL_HD T sum_of(const Vector3<T>& v) {
    return v.x + v.y + v.z;
}

template <class T>
PL_HD Vector3<T> deviator_of(const Vector3<T>& v) {
    return v - splat(T(1.0 / 3) * sum_of(v));
}

/// sqrt(2/3) times the size of a deviator. It is never zero, so that it has a derivative and may divide.
template <class T>
PL_HD T equivalent_strain(const Vector3<T>& deviator) {
    return sqrt(T(2.0 / 3) * dot(deviator, deviator) + T(1e-36));
}

/// Ends a return for psi = mu e:e + lambda/2 (tr e)^2.
template <class T>
PL_HD Flow<T> hencky_flow(const Lame& lame, const Vector3<T>& trial, const Vector3<T>& lost,
                          const InternalVariables<T>& past) {
    Vector3<T> strain = trial - lost;
    Vector3<T> kirchhoff = T(2 * lame.mu) * strain + splat(T(lame.lambda) * sum_of(strain));
    return {strain, kirchhoff, past, T(0.5) * dot(kirchhoff, strain), dot(kirchhoff, lost), T(1.0)};
}

inline const char* lack_of_strength(double friction_angle, double cohesion) {
    return friction_angle > 0 || cohesion > 0
               ? nullptr
               : "with no friction_angle and no cohesion it has no strength; give it one, or use the \"fluid\" model";
}

} // namespace pl::detail
