// Sand and soil, with Hencky's energy. It yields at q = slope * p + strength, in Kirchhoff stresses: the cone that
// meets the Mohr-Coulomb pyramid in triaxial compression. It shears without dilation.
#pragma once

#include "pliant/materials/plastic.h"

#include <numbers>

namespace pl {
namespace detail {

/// Its past `volume` is the logarithm of the growth by gaps, which open at the cone's tip. They must close again before
/// the grains carry pressure, or stirring would make it swell (Tampubolon et al. 2017).
struct DruckerPragerLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = false;
    Lame lame;
    double slope, strength;

    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        const double rise = slope * (lame.lambda + 2 * lame.mu / 3); // Of q, as the volume strain falls.
        const double tip = rise > 1e-30 * strength ? strength / rise : 1e30;
        T volume = sum_of(trial);
        T opened = max(volume - T(tip), T(0.0)) - min(past.volume, max(-volume, T(0.0)));

        Vector3<T> shape = deviator_of(trial);
        T size = equivalent_strain(shape), limit = max(T(strength) - T(rise) * (volume - opened), T(0.0));
        T slip = max(size - T(1 / (3 * lame.mu)) * limit, T(0.0));
        return hencky_flow(lame, trial, (slip / size) * shape + splat(T(1.0 / 3) * opened),
                           {past.plastic_strain + slip, past.volume + opened});
    }
};

} // namespace detail

struct DruckerPrager {
    double density = 0;
    double young = 0;
    double poisson = 0;
    double friction_angle = 0; ///< In degrees.
    double cohesion = 0;

    static constexpr const char* name = "drucker_prager";
    static constexpr auto parameters() {
        using P = Parameter<DruckerPrager>;
        return detail::elastic_parameters<DruckerPrager>(P{"friction_angle", &DruckerPrager::friction_angle, 0, 90,
                                                           "it is in degrees; for sand, try 30 to 40", true},
                                                         P::not_negative("cohesion", &DruckerPrager::cohesion));
    }

    const char* problem() const { return detail::lack_of_strength(friction_angle, cohesion); }

    detail::DruckerPragerLaw law() const {
        const double angle = friction_angle * std::numbers::pi / 180, scale = 6 / (3 - std::sin(angle));
        return {detail::Lame::from(young, poisson), scale * std::sin(angle), scale * std::cos(angle) * cohesion};
    }
};

} // namespace pl
