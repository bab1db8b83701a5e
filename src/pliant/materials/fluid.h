// A Newtonian liquid, for particles. Its pressure is bulk * (1 / J - 1), and never negative.
#pragma once

#include "pliant/materials/common.h"

namespace pl {
namespace detail {

/// A point has no shape to remember, only `growth`, which is J - 1. Above zero that is the room between drops, which
/// must close again before they carry pressure, or splashing would make the liquid swell.
struct FluidLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool liquid = true, particles_only = true;
    double bulk, viscosity;

    /// After its volume has grown by the share `swelling`.
    template <class T>
    PL_HD static T grown(const T& growth, const T& swelling) {
        constexpr double most = 30; // In spray as thin as this, the grid no longer sees how far apart the drops are.
        return min(growth + swelling * (growth + T(1.0)), T(most));
    }

    template <class T>
    PL_HD Matrix3<T> kirchhoff(const T& growth, const Matrix3<T>& velocity_gradient) const {
        T squeeze = min(growth, T(0.0));
        Matrix3<T> shear = deviator(velocity_gradient + transpose(velocity_gradient));
        return add_diagonal((T(viscosity) * (squeeze + T(1.0))) * shear, T(bulk) * squeeze);
    }

    PL_HD double energy(double growth) const { return growth < 0 ? bulk * (growth - log1p(growth)) : 0; }
};

} // namespace detail

struct Fluid {
    double density = 0;
    double bulk = 0;
    double viscosity = 0; ///< Dynamic, as in Pa s.

    static constexpr const char* name = "fluid";
    static constexpr auto parameters() {
        using P = Parameter<Fluid>;
        return std::array{
            P{"density", &Fluid::density},
            P{"bulk", &Fluid::bulk, 0, 1e30, "try 100 times the density times the greatest speed squared"},
            P::not_negative("viscosity", &Fluid::viscosity)};
    }

    detail::FluidLaw law() const { return {bulk, viscosity}; }
};

} // namespace pl
