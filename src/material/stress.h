// The state of a point, as results report it.
#pragma once

#include "material/law.h"
#include "math/dual.h"
#include "math/svd.h"

#include <span>

namespace pl {

struct PointReport {
    Mat3 kirchhoff;    ///< For a law of small strains, the stress itself.
    double energy = 0; ///< Elastic, per rest volume.
    double growth = 0; ///< J - 1. The gaps between grains or drops do not count.
    double plastic_strain = 0;
};

/// `h` is the elastic part of F, less the identity.
PL_HD PointReport report_point(const Law& any_law, const Mat3& h, const detail::InternalVariables<double>& past = {},
                               const Mat3& velocity_gradient = {}) {
    if (const auto* fluid = std::get_if<detail::FluidLaw>(&any_law)) {
        return {fluid->kirchhoff(past.volume, velocity_gradient), fluid->energy(past.volume), min(past.volume, 0.0)};
    }
    const double growth = detail::volume_change(h);
    if (is_plastic(any_law)) {
        const Principal<double> stretch = principal_of<5>(detail::left_stretch(h));
        const detail::Flow<double> flow = flow_of(any_law, hencky_strain(stretch.values), past);
        const double lasting = visit_plastic(any_law, [&](const auto& law) { return plastic_volume(law, past); });
        return {along_axes(stretch.axes, flow.kirchhoff), flow.energy,
                lasting != 0 ? expm1(log1p(growth) + lasting) : growth, past.plastic_strain};
    }
    const Mat3 piola = visit_elastic(any_law, [&](const auto& law) { return law.first_piola(h); });
    return {domain_of(any_law) == detail::Domain::small_strain ? piola : piola * transpose(add_diagonal(h, 1.0)),
            visit_elastic(any_law, [&](const auto& law) { return law.energy(h); }), growth};
}

PL_HD Mat3 cauchy_stress(const Law& law, const PointReport& point) {
    return domain_of(law) == detail::Domain::small_strain ? point.kirchhoff
                                                          : (1 / (1 + point.growth)) * point.kirchhoff;
}

PL_HD double von_mises(const Mat3& stress) {
    return sqrt(1.5) * norm(deviator(stress));
}

/// The Lame constants that match a solid's law at rest.
inline detail::Lame lame_at_rest(const Law& any_law) {
    if (is_plastic(any_law)) {
        return plastic_lame(any_law);
    }
    if (const auto* formula = std::get_if<detail::FormulaLaw>(&any_law)) {
        return formula->lame;
    }
    const Mat3 response = visit_elastic<false>(any_law, [](const auto& law) {
        return slopes_of(law.first_piola(make_dual(Mat3{}, Mat3{{1, 0, 0}, {}, {}})));
    });
    return {(response.x.x - response.y.y) / 2, response.y.y};
}

inline std::vector<detail::Lame> lames_at_rest(std::span<const Material> materials) {
    std::vector<detail::Lame> all;
    all.reserve(materials.size());
    for (const Material& material : materials) {
        all.push_back(lame_at_rest(law_of(material)));
    }
    return all;
}

} // namespace pl
