// Mohr-Coulomb, Modified Cam-Clay and mu(I) at one point, against their closed forms.
#include "material/stress.h"
#include "support/testing.h"

#include <algorithm>
#include <numbers>

using namespace pl;

namespace {

constexpr double one_degree = std::numbers::pi / 180;

/// The state after `count` equal increments of strain.
template <class SomeLaw>
detail::Flow<double> strained(const SomeLaw& law, detail::Flow<double> state, const Vec3& increment, int count) {
    for (int step = 0; step < count; ++step) {
        state = law.flow(state.strain + increment, state.past);
    }
    return state;
}

std::array<double, 3> ascending(const Vec3& v) {
    std::array values{v.x, v.y, v.z};
    std::ranges::sort(values);
    return values;
}

double pressure_in(const detail::Flow<double>& state) {
    return -detail::sum_of(state.kirchhoff) / 3;
}

double shear_in(const detail::Flow<double>& state) {
    return std::sqrt(1.5) * length(detail::deviator_of(state.kirchhoff));
}

} // namespace

TEST_CASE("Mohr-Coulomb ends on its pyramid or its cut-off, and flows as its dilation angle says") {
    const MohrCoulomb model =
        GENERATE(MohrCoulomb{1, 260, 0.3, 30}, MohrCoulomb{1, 260, 0.3, 35, 0.8, 12}, MohrCoulomb{1, 260, 0.45, 0, 0.8},
                 MohrCoulomb{1, 260, -0.2, 25, 0.8, 25, 0.3}, MohrCoulomb{1, 260, 0.3, 20, 1, 5, 0});
    const double friction = std::sin(model.friction_angle * one_degree);
    const double dilation = std::sin(model.dilation_angle * one_degree);
    Random random;
    int slips = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        const Vec3 strain = random.vector(0.03) - splat(0.005);
        const detail::Flow<double> after = model.law().flow(strain, {});
        const auto [least, middle, greatest] = ascending(after.kirchhoff);
        const double excess = greatest - least + (greatest + least) * friction -
                              2 * model.cohesion * std::cos(model.friction_angle * one_degree);
        CHECK(max(excess, greatest - model.tension) < 1e-12);
        const Vec3 lost = strain - after.strain;
        CHECK(dot(lost, after.kirchhoff) > -1e-14);
        if (length(lost) > 1e-14) {
            CHECK(max(excess, greatest - model.tension) > -1e-12);
        }
        if (length(lost) > 1e-14 && after.past.volume == 0) {
            ++slips;
            CHECK(detail::sum_of(lost) ==
                  Approx(dilation * (abs(lost.x) + abs(lost.y) + abs(lost.z))).epsilon(0).margin(1e-14));
            CHECK(plastic_volume(model.law(), after.past) == Approx(detail::sum_of(lost)).epsilon(0).margin(1e-14));
        }
    }
    CHECK(slips > 100);
}

TEST_CASE("Mohr-Coulomb has Rankine's ratio of stresses in plane strain, and in both triaxial states") {
    const detail::MohrCoulombLaw law = MohrCoulomb{1, 260, 0.3, 30}.law();
    const Vec3 shear = GENERATE(Vec3{1, -1, 0}, Vec3{1, 1, -2}, Vec3{-1, -1, 2});
    const auto [least, middle, greatest] =
        ascending(strained(law, law.flow(splat(-0.01), {}), 1e-3 * shear, 100).kirchhoff);
    CHECK(least / greatest == Approx(3));
}

TEST_CASE("Cam-Clay follows its swelling line, and beyond its preconsolidation its compression line") {
    constexpr CamClay clay{1, 3e6, 0.2, 0.04, 1, 1.1, 1e5};
    const detail::CamClayLaw law = clay.law();
    const auto start = law.flow(law.strain_under(splat(-5e4)), {});
    REQUIRE(pressure_in(start) == Approx(5e4));
    const double reloading = 0.04 / 2 * std::log(2.0), virgin = 0.2 / 2 * std::log(3.0);
    const int steps = GENERATE(1, 50);
    const auto loaded = strained(law, start, splat(-(reloading + virgin) / 3 / steps), steps);
    CHECK(pressure_in(loaded) == Approx(3e5).epsilon(1e-3));
    CHECK(pressure_in(strained(law, loaded, splat(reloading / 3), 1)) == Approx(1.5e5).epsilon(1e-3));
}

TEST_CASE("undrained Cam-Clay keeps to its stress path, and ends at the critical state") {
    constexpr CamClay clay{1, 3e6, 0.2, 0.04, 1, 1.1, 1e5};
    const detail::CamClayLaw law = clay.law();
    const double ratio = GENERATE(1.0, 1.5, 6.0), first = 1e5 / ratio, exponent = 1 - 0.04 / 0.2;
    auto state = law.flow(law.strain_under(splat(-first)), {});
    for (int step = 0; step < 400; ++step) { // Wood 1990, section 5.4.
        state = strained(law, state, Vec3{5e-4, 5e-4, -1e-3}, 1);
        if (const double slope = shear_in(state) / pressure_in(state) / 1.1; state.past.plastic_strain > 1e-9) {
            CHECK(pressure_in(state) == Approx(first * std::pow(ratio / (1 + slope * slope), exponent)).epsilon(2e-3));
        }
    }
    CHECK(pressure_in(state) == Approx(first * std::pow(ratio / 2, exponent)).epsilon(2e-3));
    CHECK(shear_in(state) == Approx(1.1 * pressure_in(state)).epsilon(2e-3));
}

TEST_CASE("in steady shear, mu(I) has the friction of its inertial number") {
    constexpr MuI beads{1500, 2.6e7, 0.3, 0.38, 0.64, 0.28, 1e-3, 2500};
    const double rate = GENERATE(1.0, 100.0, 3000.0), step = 1e-5 / rate;
    const detail::MuILaw law = over_step(beads.law(), step);
    const auto state = strained(law, law.flow(splat(-1e-5), {}), 0.5 * rate * step * Vec3{1, -1, 0}, 3000);
    const double pressure = pressure_in(state), inertial = rate * 1e-3 / std::sqrt(pressure / 2500);
    CHECK(0.5 * (state.kirchhoff.x - state.kirchhoff.y) / pressure == Approx(0.38 + 0.26 / (1 + 0.28 / inertial)));
}
