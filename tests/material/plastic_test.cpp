// Each return map on its own, and the tangent that follows from it.
#include "geometry/affine.h"
#include "material/plastic_point.h"
#include "material/stress.h"
#include "support/testing.h"

using namespace pl;
using detail::deviator_of;
using detail::sum_of;

namespace {

constexpr VonMises metal{1, 260, 0.3, 2, 15};
constexpr DruckerPrager grit{1, 260, 0.3, 30, 0}, soil{1, 260, 0.3, 25, 0.8}, clay{1, 260, 0.3, 0, 0.8};
constexpr Snow snow{1, 260, 0.3, 0.025, 0.0075, 10};

constexpr MohrCoulomb rock{1, 260, 0.3, 35, 0.8}, dense{1, 260, 0.3, 35, 0.8, 12, 0.5};

#define EACH_PLASTIC_LAW() law_of(GENERATE(as<Material>{}, metal, grit, soil, clay, snow, rock))

double mises(const Vec3& stress) {
    return std::sqrt(1.5) * length(deviator_of(stress));
}

/// Calls check(trial, the flow before, the flow after) along a random path.
template <class Check>
void wander(const Law& law, const Check& check) {
    Random random;
    detail::Flow<double> state{};
    for (int step = 0; step < 300; ++step) {
        const Vec3 trial = state.strain + random.vector(step % 3 == 0 ? 0.03 : 0.003) - splat(0.3 * state.past.volume);
        const detail::Flow<double> next = flow_of(law, trial, state.past);
        check(trial, state, next);
        state = next;
    }
    CHECK(state.past.plastic_strain > 0.1);
}

/// A point with some flow behind it, and a strain near the one that it has come to.
std::pair<PlasticState<double>, Mat3> worked_point(const Law& law, Random& random) {
    const Mat3 h = add_diagonal(random.matrix(0.05), -0.01);
    return {PlasticPoint<double>(law, h, {}).next(), add_diagonal(h + random.matrix(0.01), -0.002)};
}

} // namespace

TEST_CASE("a metal ends on its hardened yield surface, and keeps its volume") {
    wander(law_of(metal), [](const Vec3& trial, const auto& before, const auto& after) {
        const double limit = metal.yield + metal.hardening * after.past.plastic_strain;
        CHECK(sum_of(after.strain) == Approx(sum_of(trial)).epsilon(0).margin(1e-15));
        if (after.past.plastic_strain > before.past.plastic_strain) {
            CHECK(mises(after.kirchhoff) == Approx(limit).epsilon(1e-12));
        } else {
            CHECK((mises(after.kirchhoff) <= limit && after.strain == trial));
        }
    });
}

TEST_CASE("soil fails in triaxial compression where Mohr and Coulomb say") {
    const DruckerPrager model = GENERATE(as<DruckerPrager>{}, grit, soil, clay);
    const double angle = model.friction_angle * std::numbers::pi / 180;
    const Vec3 stress = -flow_of(law_of(model), Vec3{-0.2, 0.08, 0.08}, {}).kirchhoff;
    CHECK(stress.x - stress.y ==
          Approx((stress.x + stress.y) * std::sin(angle) + 2 * model.cohesion * std::cos(angle)));
}

TEST_CASE("soil ends on its cone, and gains no volume that it cannot lose again") {
    const DruckerPrager model = GENERATE(as<DruckerPrager>{}, grit, soil, clay);
    const detail::DruckerPragerLaw law = model.law();
    wander(law_of(model), [&](const Vec3& trial, const auto& before, const auto& after) {
        const double pressure = -sum_of(after.kirchhoff) / 3, limit = law.slope * pressure + law.strength;
        CHECK(mises(after.kirchhoff) <= limit + 1e-12);
        if (after.past.plastic_strain > before.past.plastic_strain + 1e-12) {
            CHECK(mises(after.kirchhoff) == Approx(limit).epsilon(0).margin(1e-12));
        }
        CHECK(sum_of(after.strain) + after.past.volume ==
              Approx(sum_of(trial) + before.past.volume).epsilon(0).margin(1e-15));
        CHECK(after.past.volume >= 0);
        CHECK((pressure < 1e-12 || after.past.volume == 0));
    });
}

TEST_CASE("snow keeps its stretches within their bounds, and hardens as it packs") {
    wander(law_of(snow), [](const Vec3& trial, const auto& /*before*/, const auto& after) {
        const double j = std::exp(sum_of(after.strain)), hardness = std::exp(10 * (1 - std::exp(after.past.volume)));
        for (int axis = 0; axis < 3; ++axis) {
            const double stretch = std::clamp(std::exp(trial[axis]), 0.975, 1.0075);
            CHECK(std::exp(after.strain[axis]) == Approx(stretch).epsilon(1e-14));
            CHECK(after.kirchhoff[axis] ==
                  Approx(hardness * (200 * (stretch - 1) * stretch + 150 * (j - 1) * j)).epsilon(0).margin(1e-12));
        }
    });
}

TEST_CASE("metal and soil never give energy back by yielding") {
    wander(law_of(GENERATE(as<Material>{}, metal, grit, soil, clay)),
           [](const Vec3& trial, const auto&, const auto& after) {
               CHECK(dot(after.kirchhoff, trial - after.strain) >= -1e-15);
               CHECK(after.energy <= (100 * dot(trial, trial) + 75 * std::pow(sum_of(trial), 2)) * (1 + 1e-14));
           });
}

TEST_CASE("a second return changes nothing") {
    const Law law = EACH_PLASTIC_LAW();
    wander(law, [&](const Vec3&, const auto&, const auto& after) {
        CHECK(distance(flow_of(law, after.strain, after.past).kirchhoff, after.kirchhoff) < 1e-12);
    });
}

TEST_CASE("rotating a plastic point turns its stress, and leaves its memory") {
    const Law law = EACH_PLASTIC_LAW();
    Random random;
    for (int trial = 0; trial < 20; ++trial) {
        const auto [state, h] = worked_point(law, random);
        const Mat3 turn = rotation_matrix(random.vector(), random.uniform(10, 350));
        const PlasticPoint<double> plain(law, h, state),
            turned(law, add_diagonal(turn * add_diagonal(h, 1.0), -1.0), state);
        CHECK(distance(turned.first_piola(), turn * plain.first_piola()) < 1e-11);
        CHECK(distance(turned.next().plastic_inverse, plain.next().plastic_inverse) < 1e-13);
        CHECK(turned.next().past.plastic_strain == Approx(plain.next().past.plastic_strain));
    }
}

TEST_CASE("the consistent tangent is the derivative of the stress") {
    const Law law = law_of(GENERATE(as<Material>{}, metal, grit, soil, clay, snow, rock, dense));
    Random random;
    for (int trial = 0; trial < 40; ++trial) {
        const auto [state, worked] = worked_point(law, random);
        // The first has repeated singular values, from a fresh point.
        const Mat3 h = trial == 0 ? Mat3{{-0.06, 0, 0}, {0, 0.02, 0}, {0, 0, 0.02}} : worked, along = random.matrix();
        const PlasticState<double> past = trial == 0 ? PlasticState<double>{} : state;
        const auto stress = [&](double nudge) {
            return PlasticPoint<double>(law, h + nudge * along, past).first_piola();
        };
        const PlasticPoint<double> point(law, h, past);
        CHECK(distance(point.tangent(point.moduli(law), along), 5e6 * (stress(1e-7) - stress(-1e-7))) < 1e-4 * 260);
    }
}

TEST_CASE("a liquid has its pressure and its viscous stress, and carries no tension") {
    const Law law = law_of(Fluid{1, 50, 3});
    const auto stress = [&](double j, const Mat3& gradient) {
        return cauchy_stress(law, report_point(law, {}, {0, j - 1}, gradient));
    };
    CHECK(distance(stress(0.8, {}), Mat3::diagonal(-50 * (1 / 0.8 - 1))) < 1e-13);
    CHECK(distance(stress(1.5, {}), {}) == 0);
    CHECK(distance(stress(1, {{0, 2, 0}, {}, {}}), {{0, 6, 0}, {6, 0, 0}, {}}) < 1e-14);
    CHECK(distance(stress(1, skew(Vec3{1, 2, 3})), {}) == 0);
}
