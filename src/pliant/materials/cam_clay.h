// Modified Cam-Clay (Roscoe and Burland 1968), for particles, in Kirchhoff stresses and Hencky strains. It yields on
// the ellipse q^2 = M^2 p (pc - p), and flows along its normal. The logarithm of the volume is linear in that of the
// pressure (Butterfield 1979), and the shear modulus is constant, so that it has an energy.
#pragma once

#include "pliant/materials/plastic.h"

namespace pl {
namespace detail {

/// Its past `volume` is ln Jp.
struct CamClayLaw {
    static constexpr Domain domain = Domain::positive_volume;
    static constexpr bool plastic = true, symmetric = false, compacts = true, particles_only = true;
    /// A pressure that is exponential in the strain is never zero. So all pressures here are higher than the true ones
    /// by this share of the preconsolidation, and the clay can start free of stress.
    static constexpr double suction_share = 1e-4;

    Lame lame;                    ///< At the preconsolidation pressure.
    double compression, swelling; ///< lambda and kappa, over 1 + e0.
    double slope, preconsolidation;
    double unstrained = suction_share * preconsolidation; ///< The pressure at no strain.

    PL_HD double suction() const { return suction_share * preconsolidation; }

    /// The elastic strain under these principal stresses.
    PL_HD Vec3 strain_under(const Vec3& stress) const {
        const double pressure = max(-sum_of(stress) / 3, 0.0) + suction();
        return deviator_of(stress) / (2 * lame.mu) + splat(swelling / 3 * log(unstrained / pressure));
    }

    template <class T>
    PL_HD Flow<T> flow(const Vector3<T>& trial, const InternalVariables<T>& past) const {
        const auto bounded = [](const T& power) { return min(max(power, T(-25.0)), T(25.0)); };
        Vector3<T> shape = deviator_of(trial);
        T size = equivalent_strain(shape), volume = sum_of(trial);
        T hardening = bounded(T(1 / (swelling - compression)) * past.volume);
        T wetness = bounded(T(log(2 * unstrained / preconsolidation)) - T(1 / swelling) * volume - hardening);
        Return<T> found = to_ellipse(T(3 * lame.mu / (slope * preconsolidation)) * size, exp(hardening), wetness);

        T compaction = T(swelling * (1 - swelling / compression)) * wetness * found.share;
        Vector3<T> kept = found.kept * shape, strain = kept + splat(T(1.0 / 3) * (volume + compaction));
        T growth = expm1(bounded(T(-1 / swelling) * (volume + compaction)));
        T pressure = T(unstrained) * growth + T(unstrained - suction());
        Vector3<T> kirchhoff = T(2 * lame.mu) * kept - splat(pressure);
        return {strain,
                kirchhoff,
                {past.plastic_strain + (T(1.0) - found.kept) * size, past.volume - compaction},
                T(lame.mu) * dot(kept, kept) + T(swelling) * pressure + T(suction()) * (volume + compaction),
                dot(kirchhoff, trial - strain),
                max(T(1 / preconsolidation) * pressure, T(1.0))};
    }

private:
    template <class T>
    struct Return {
        T share; ///< Of the compaction that would lead to the critical state.
        T kept;  ///< Of the deviator.
    };

    /// Newton's method on the distance from the ellipse's centre, in which the ellipse is a circle of radius 1/2.
    /// `shear` is q / M and `width` is pc, both over the first pc. `wetness` is ln(2 p / pc).
    template <class T>
    PL_HD Return<T> to_ellipse(const T& shear, const T& width, const T& wetness) const {
        const double stiffness =
            6 * lame.mu * swelling * (1 - swelling / compression) / (slope * slope * preconsolidation);
        Return<T> found{T(0.0), T(1.0)};
        for (int iteration = 0;; ++iteration) {
            T rest = T(1.0) - found.share, z = wetness * rest, away = sqrt(z * z + T(1e-8));
            T yielding = T(stiffness) * (away / expm1(away) + T(0.5) * (away - z)); // z / expm1(z), also near 0.
            T grown = width * exp(T(swelling / compression) * wetness * found.share);
            T divisor = grown * rest + yielding * found.share;
            found.kept = grown * rest / divisor;
            if (iteration == 10) {
                return found;
            }
            T q = shear * rest / divisor, p = T(0.5) * expm1(z), radius = sqrt(q * q + p * p + T(1e-12));
            T bend = min(max(T(0.5) + T(1.0 / 12) * z, T(0.0)), T(1.0));
            T q_fall = shear / (divisor * divisor) *
                       (yielding +
                        rest * wetness * (T(swelling / compression) * rest * grown + bend * yielding * found.share));
            T fall = max(q * q_fall + p * wetness * (p + T(0.5)), T(1e-9));
            found.share =
                min(max(found.share + (radius - T(0.5)) * radius / fall, T(0.0)), T(0.5) * (found.share + T(1.0)));
        }
    }
};

} // namespace detail

struct CamClay {
    double density = 0;
    double shear = 0;            ///< The shear modulus.
    double lambda = 0;           ///< The slope of the normal compression line: the void ratio against ln p.
    double kappa = 0;            ///< That of a swelling line.
    double void_ratio = 0;       ///< At the start.
    double critical_slope = 0;   ///< M, which is q / p at the critical state.
    double preconsolidation = 0; ///< The greatest pressure that it has carried.

    static constexpr const char* name = "cam_clay";
    static constexpr auto parameters() {
        using P = Parameter<CamClay>;
        return std::array{P{"density", &CamClay::density},
                          P{"shear", &CamClay::shear},
                          P{"lambda", &CamClay::lambda, 0, 10, "for a soft clay, try 0.2"},
                          P{"kappa", &CamClay::kappa, 0, 10, "try a fifth of lambda"},
                          P{"void_ratio", &CamClay::void_ratio, 0, 100, "for a soft clay, try 1"},
                          P{"critical_slope", &CamClay::critical_slope, 0, 3, "it is 6 sin(phi) / (3 - sin(phi))"},
                          P{"preconsolidation", &CamClay::preconsolidation}};
    }

    const char* problem() const { return kappa < lambda ? nullptr : "its kappa must be less than its lambda"; }

    detail::CamClayLaw law() const {
        const double swelling = kappa / (1 + void_ratio);
        return {{shear, preconsolidation / swelling - 2 * shear / 3},
                lambda / (1 + void_ratio),
                swelling,
                critical_slope,
                preconsolidation};
    }
};

} // namespace pl
