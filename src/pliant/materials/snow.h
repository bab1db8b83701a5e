// Snow (Stomakhin et al. 2013): the corotated solid, whose elastic stretches stay between 1 - critical_compression and
// 1 + critical_stretch. Its moduli grow as exp(hardening * (1 - Jp)), where Jp is the plastic volume ratio.
#pragma once

#include "pliant/materials/plastic.h"

namespace pl {
namespace detail {

/// Its past `volume` is ln Jp.
struct SnowLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = false, compacts = true;
    Lame lame;
    double least, most; ///< Hencky strains.
    double hardening;

    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        Vector3<T> strain = min(max(trial, splat(T(least))), splat(T(most))), lost = trial - strain;
        InternalVariables<T> after{past.plastic_strain + equivalent_strain(deviator_of(lost)),
                                   past.volume + sum_of(lost)};
        // It gets no harder than ice, some 8,000 times, or the time step would vanish; nor does it soften to nothing.
        T hardness = exp(min(max(T(-hardening) * expm1(min(after.volume, T(9.0))), T(-30.0)), T(9.0)));

        Vector3<T> stretch{expm1(strain.x), expm1(strain.y), expm1(strain.z)};
        T growth = expm1(sum_of(strain)), mu = hardness * T(lame.mu), lambda = hardness * T(lame.lambda);
        Vector3<T> squares{stretch.x * stretch.x, stretch.y * stretch.y, stretch.z * stretch.z};
        Vector3<T> kirchhoff = (mu + mu) * (stretch + squares) + splat(lambda * growth * (growth + T(1.0)));
        T energy = mu * sum_of(squares) + T(0.5) * lambda * growth * growth;
        return {strain, kirchhoff, after, energy, dot(kirchhoff, lost), hardness};
    }
};

} // namespace detail

struct Snow {
    double density = 0;
    double young = 0;
    double poisson = 0;
    double critical_compression = 0;
    double critical_stretch = 0;
    double hardening = 0;

    static constexpr const char* name = "snow";
    static constexpr auto parameters() {
        using P = Parameter<Snow>;
        return detail::elastic_parameters<Snow>(
            P{"critical_compression", &Snow::critical_compression, 0, 1, "it is a strain; try 0.025"},
            P{"critical_stretch", &Snow::critical_stretch, 0, 1, "it is a strain; try 0.0075", true},
            P::not_negative("hardening", &Snow::hardening));
    }

    detail::SnowLaw law() const {
        return {detail::Lame::from(young, poisson), log1p(-critical_compression), log1p(critical_stretch), hardening};
    }
};

} // namespace pl
