// Dense granular flow, for particles: the mu(I) rheology (Jop, Forterre and Pouliquen 2006), with Hencky's energy below
// yield. Its friction rises with the inertial number I = shear rate * grain diameter / sqrt(pressure / grain density).
#pragma once

#include "pliant/materials/plastic.h"

namespace pl {
namespace detail {

/// Its past `volume` is the logarithm of the growth by gaps, as in DruckerPragerLaw.
struct MuILaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = false, particles_only = true;
    Lame lame;
    double least, most; ///< Coefficients of friction.
    double rate;        ///< The shear rate at which I is I0, under a volume strain of -1.
    double step = 0;    ///< The time in which the trial strain was reached.

    /// Backward Euler gives a quadratic in the plastic shear. Stresses are in units of the shear modulus.
    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        T volume = sum_of(trial), opened = max(volume, T(0.0)) - min(past.volume, max(-volume, T(0.0)));
        T squeeze = max(opened - volume, T(0.0)), pressure = T(lame.lambda / lame.mu + 2.0 / 3) * squeeze;
        Vector3<T> shape = deviator_of(trial);
        T size = equivalent_strain(shape), excess = max(T(sqrt(3.0)) * size - T(least) * pressure, T(0.0));
        T scale = T(rate * step) * sqrt(squeeze), linear = scale + T(most - least) * pressure - excess;
        T shear = max(-linear, T(0.0)) +
                  T(2.0) * excess * scale / (abs(linear) + sqrt(linear * linear + T(4.0) * excess * scale + T(1e-36)));
        T slip = T(1 / sqrt(3.0)) * shear;
        return hencky_flow(lame, trial, (slip / size) * shape + splat(T(1.0 / 3) * opened),
                           {past.plastic_strain + slip, past.volume + opened});
    }
};

} // namespace detail

/// Its friction is static_friction + (limit_friction - static_friction) / (1 + i0 / I).
struct MuI {
    double density = 0; ///< In bulk.
    double young = 0;
    double poisson = 0;
    double static_friction = 0;
    double limit_friction = 0;
    double i0 = 0;
    double grain_diameter = 0;
    double grain_density = 0;

    static constexpr const char* name = "mu_i";
    static constexpr auto parameters() {
        using P = Parameter<MuI>;
        return detail::elastic_parameters<MuI>(
            P{"static_friction", &MuI::static_friction, 0, 10, "it is a coefficient; for glass beads, try 0.38"},
            P{"limit_friction", &MuI::limit_friction, 0, 10, "it is a coefficient; for glass beads, try 0.64"},
            P{"i0", &MuI::i0, 0, 1e30, "for glass beads, try 0.28"}, P{"grain_diameter", &MuI::grain_diameter},
            P{"grain_density", &MuI::grain_density});
    }

    const char* problem() const {
        if (grain_density < density) {
            return "its grain_density must be at least its density, which is that of the grains and the gaps together";
        }
        return limit_friction >= static_friction ? nullptr : "its limit_friction must be at least its static_friction";
    }

    detail::MuILaw law() const {
        const detail::Lame lame = detail::Lame::from(young, poisson);
        return {lame, static_friction, limit_friction,
                i0 * sqrt((lame.lambda + 2 * lame.mu / 3) / grain_density) / grain_diameter};
    }
};

} // namespace pl
