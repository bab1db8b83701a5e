// A metal, with Hencky's energy and linear isotropic hardening. It yields when the von Mises measure of the Kirchhoff
// stress reaches yield + hardening * plastic strain, and flows without change of volume (Simo 1992).
#pragma once

#include "pliant/materials/plastic.h"

namespace pl {
namespace detail {

struct VonMisesLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = true;
    Lame lame;
    double yield, hardening;

    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        Vector3<T> shape = deviator_of(trial);
        T size = equivalent_strain(shape), limit = T(yield) + T(hardening) * past.plastic_strain;
        T slip = T(1 / (3 * lame.mu + hardening)) * max(T(3 * lame.mu) * size - limit, T(0.0));
        Flow<T> after = hencky_flow(lame, trial, (slip / size) * shape, {past.plastic_strain + slip, past.volume});
        after.dissipated = slip * (limit + T(0.5 * hardening) * slip);
        return after;
    }
};

} // namespace detail

struct VonMises {
    double density = 0;
    double young = 0;
    double poisson = 0;
    double yield = 0;
    double hardening = 0; ///< The rise of the yield stress for each unit of plastic strain.

    static constexpr const char* name = "von_mises";
    static constexpr auto parameters() {
        using P = Parameter<VonMises>;
        return detail::elastic_parameters<VonMises>(P{"yield", &VonMises::yield},
                                                    P::not_negative("hardening", &VonMises::hardening));
    }

    detail::VonMisesLaw law() const { return {detail::Lame::from(young, poisson), yield, hardening}; }
};

} // namespace pl
