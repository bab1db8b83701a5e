// Soil and rock, with Hencky's energy. It yields on the Mohr-Coulomb pyramid, in Kirchhoff stresses, and flows along
// the normal of the pyramid that has the dilation angle in place of the friction angle.
#pragma once

#include "pliant/materials/plastic.h"

#include <numbers>

namespace pl {
namespace detail {

/// Its past `volume` is the logarithm of the growth by gaps and cracks, as in DruckerPragerLaw.
///
/// A return to a face or an edge only clips the principal strains, from above and from below. The yield function is
/// the greatest of a few linear functions of the slip, so the slip is the greatest of their roots.
struct MohrCoulombLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = false;
    Lame lame;
    double friction, dilation; ///< The sines of the angles.
    double strength;           ///< 2 c cos(friction angle)
    double tip;                ///< The volume strain at the apex, if it has one.
    double tension;            ///< The cut-off, or a negative number if it is beyond the apex.

    /// What a kernel would otherwise work out, and then keep in registers.
    struct Factors {
        double from_high, from_low; ///< The slip that takes a unit of the greatest or the least strain to the axis.
        double by_high, by_volume;  ///< How far those strains squeeze a crack.
        double slip[3];             ///< For a unit of excess stress: on a face, and on the two kinds of edge.
        double clipping[3];         ///< 1 / (2 mu + n lambda), for n from 1.
        double on_high, on_low, on_volume; ///< The yield function's.
        double least_stress, shear_compliance, per_lengthening;
    };
    Factors factors = find_factors();

    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        T volume = sum_of(trial), mean = T(1.0 / 3) * volume;
        T high = max(trial.x, max(trial.y, trial.z)), low = min(trial.x, min(trial.y, trial.z));
        T slip_to_axis = max(T(factors.from_high) * (high - mean), T(factors.from_low) * (mean - low));
        // A crack in one direction closes only once all the stresses press.
        T squeeze = T(factors.by_high) * high + T(factors.by_volume) * volume;
        T opened =
            max(volume - T(2 * dilation) * slip_to_axis - T(tip), T(0.0)) - min(past.volume, max(squeeze, T(0.0)));
        T third = T(1.0 / 3) * opened;
        Sorted<T> sorted{high - third, volume - high - low - third, low - third, volume - opened};

        T slip = max(max(slip_on(sorted, 1, 1), T(0.0)), max(slip_on(sorted, 2, 1), slip_on(sorted, 1, 2)));
        if (tension >= 0) {
            slip = min(slip, slip_at_cut_off(sorted));
        }
        T shortening = T(1 + dilation) * slip, lengthening = T(1 - dilation) * slip;
        T ceiling = max(sorted.high - shortening, T(0.5) * (sorted.high + sorted.middle - shortening));
        T floor = min(sorted.low + lengthening, T(0.5) * (sorted.low + sorted.middle + lengthening));
        Vector3<T> strain = min(max(trial - splat(third), splat(floor)), splat(ceiling));
        if (tension >= 0) {
            Vector3<T> cracked = min(strain, splat(highest_strain(ceiling, floor, sum_of(strain))));
            opened = opened + sum_of(strain - cracked);
            strain = cracked;
        }
        return hencky_flow(lame, trial, trial - strain,
                           {past.plastic_strain + T(2 / std::numbers::sqrt3) * slip, past.volume + opened});
    }

private:
    Factors find_factors() const {
        const double twice = 2 * lame.mu, bulk = lame.lambda + twice / 3;
        const auto slip = [&](int above, int below) {
            const double shear = (1 + friction) * (1 + dilation) / above + (1 - friction) * (1 - dilation) / below;
            return 1 / (twice * shear + 4 * lame.lambda * friction * dilation);
        };
        return {1 / (1 + dilation / 3),
                1 / (1 - dilation / 3),
                tension < 0 ? 0 : -twice / bulk,
                tension < 0 ? -1 : -lame.lambda / bulk,
                {slip(1, 1), slip(2, 1), slip(1, 2)},
                {1 / (twice + lame.lambda), 1 / (twice + 2 * lame.lambda), 1 / (twice + 3 * lame.lambda)},
                twice * (1 + friction),
                twice * (1 - friction),
                2 * friction * lame.lambda,
                ((1 + friction) * tension - strength) / (1 - friction),
                1 / twice,
                1 / (1 - dilation)};
    }

    template <class T>
    struct Sorted {
        T high, middle, low, volume;
    };

    /// The slip that ends on the pyramid, if so many strains are clipped from above and from below.
    template <class T>
    PL_HD T slip_on(const Sorted<T>& trial, int above, int below) const {
        T high = above == 1 ? trial.high : T(0.5) * (trial.high + trial.middle);
        T low = below == 1 ? trial.low : T(0.5) * (trial.low + trial.middle);
        T excess =
            T(factors.on_high) * high - T(factors.on_low) * low + T(factors.on_volume) * trial.volume - T(strength);
        return T(factors.slip[above + 2 * below - 3]) * excess;
    }

    /// The slip that ends where the cut-off meets the pyramid. The least and the greatest stress are known there.
    template <class T>
    PL_HD T slip_at_cut_off(const Sorted<T>& trial) const {
        const double least = factors.least_stress;
        T volume = T(factors.clipping[1]) * (T(tension + least) + T(2 * lame.mu) * trial.middle);
        volume = min(max(volume, T((tension + 2 * least) * factors.clipping[2])),
                     T((2 * tension + least) * factors.clipping[2]));
        T floor = T(factors.shear_compliance) * (T(least) - T(lame.lambda) * volume);
        return T(factors.per_lengthening) * (max(floor - trial.low, T(0.0)) + max(floor - trial.middle, T(0.0)));
    }

    /// Where strains are clipped so that no stress is above the cut-off. One, two or all three may be.
    template <class T>
    PL_HD T highest_strain(const T& high, const T& low, const T& volume) const {
        const auto clipping = [&](int count, const T& others) {
            return T(factors.clipping[count - 1]) * (T(tension) - T(lame.lambda) * others);
        };
        T one = clipping(1, volume - high), two = clipping(2, low), all = clipping(3, T(0.0));
        return lame.lambda >= 0 ? max(one, max(two, all)) : min(one, min(two, all));
    }
};

} // namespace detail

struct MohrCoulomb {
    static constexpr double no_cut_off = 1e29;

    double density = 0;
    double young = 0;
    double poisson = 0;
    double friction_angle = 0; ///< In degrees.
    double cohesion = 0;
    double dilation_angle = 0;
    double tension = no_cut_off; ///< No principal stress is above this.

    static constexpr const char* name = "mohr_coulomb";
    static constexpr auto parameters() {
        using P = Parameter<MohrCoulomb>;
        return detail::elastic_parameters<MohrCoulomb>(
            P{"friction_angle", &MohrCoulomb::friction_angle, 0, 90, "it is in degrees; for sand, try 30 to 40", true},
            P::not_negative("cohesion", &MohrCoulomb::cohesion),
            P{"dilation_angle", &MohrCoulomb::dilation_angle, 0, 90, "it is in degrees; for dense sand, try 10", true},
            P::not_negative("tension", &MohrCoulomb::tension));
    }

    const char* problem() const {
        if (dilation_angle > friction_angle) {
            return "with a dilation_angle above its friction_angle it would make energy; use a smaller one";
        }
        return detail::lack_of_strength(friction_angle, cohesion);
    }

    detail::MohrCoulombLaw law() const {
        const detail::Lame lame = detail::Lame::from(young, poisson);
        const double degree = std::numbers::pi / 180, friction = std::sin(friction_angle * degree);
        const double strength = 2 * cohesion * std::cos(friction_angle * degree);
        const double apex = 2 * friction > 1e-28 * strength ? strength / (2 * friction) : 1e28;
        return {lame,
                friction,
                std::sin(dilation_angle * degree),
                strength,
                tension < apex ? 1e30 : min(apex / (lame.lambda + 2 * lame.mu / 3), 1e30),
                tension < apex ? tension : -1};
    }
};

} // namespace pl
