#include "geometry/affine.h"
#include "material/stress.h"
#include "support/testing.h"

#include <Eigen/Dense>

using namespace pl;

namespace {

/// One of each elastic model. With Poisson's ratio 0.3 they all have mu = 1 and lambda = 1.5.
std::vector<Material> every_model(double poisson = 0.3) {
    const double young = 2 * (1 + poisson), bulk = young / (3 * (1 - 2 * poisson));
    const std::vector<Material> models{NeoHookean{1, young, poisson},        Linear{1, young, poisson},
                                       StVenantKirchhoff{1, young, poisson}, Corotated{1, young, poisson},
                                       StableNeoHookean{1, young, poisson},  MooneyRivlin{1, 0.3, 0.2, bulk}};
    REQUIRE(models.size() + 8 == std::variant_size_v<Material>); // The others flow, or are formulas.
    return models;
}

/// A law behind plain functions, so that each test is compiled once.
struct AnyLaw {
    Law law;

    double energy(const Mat3& h) const {
        return visit_elastic(law, [&](const auto& it) { return it.energy(h); });
    }
    Mat3 stress(const Mat3& h) const {
        return visit_elastic(law, [&](const auto& it) { return it.first_piola(h); });
    }
    Mat3 tangent(const Mat3& h, const Mat3& along) const {
        return visit_elastic(law, [&](const auto& it) { return slopes_of(it.first_piola(make_dual(h, along))); });
    }
    double stiffness(const Mat3& h) const {
        return visit_elastic(law, [&](const auto& it) { return it.stiffness(h); });
    }
    template <class T>
    detail::Response<T> respond(const Matrix3<T>& h) const {
        return visit_elastic(law, [&](const auto& it) { return it.respond(h); });
    }
};

#define EACH_LAW(poisson)                                                                                              \
    AnyLaw {                                                                                                           \
        law_of(GENERATE_COPY(from_range(every_model(poisson))))                                                        \
    }

/// Large strains, which turn the material inside out now and then if its law allows that.
Mat3 strain_for(const AnyLaw& law, Random& random) {
    const bool invert = domain_of(law.law) == detail::Domain::any && random.uniform() > 0.5;
    return random.matrix(0.3) + (invert ? Mat3{{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, -1.3}} : Mat3{});
}

Mat3 turned(const Mat3& turn, const Mat3& h) {
    return add_diagonal(turn * add_diagonal(h, 1.0), -1.0);
}

} // namespace

TEST_CASE("each energy is the published formula") {
    const Mat3 h = Random().matrix(0.4);
    Eigen::Matrix3d f;
    for (int n = 0; n < 9; ++n) {
        f(n / 3, n % 3) = add_diagonal(h, 1.0)[n / 3][n % 3];
    }
    const Eigen::Matrix3d one = Eigen::Matrix3d::Identity(), c = f.transpose() * f;
    const Eigen::Matrix3d small = (f + f.transpose()) / 2 - one, green = (c - one) / 2;
    const double j = f.determinant(), i1 = c.trace(), i2 = (i1 * i1 - c.squaredNorm()) / 2;
    const std::vector<double> expected{(i1 - 3) / 2 - std::log(j) + 0.75 * std::pow(std::log(j), 2),
                                       small.squaredNorm() + 0.75 * std::pow(small.trace(), 2),
                                       green.squaredNorm() + 0.75 * std::pow(green.trace(), 2),
                                       (f.jacobiSvd().singularValues().array() - 1).square().sum() +
                                           0.75 * std::pow(j - 1, 2),
                                       (i1 - 3) / 2 - (j - 1) + 1.25 * std::pow(j - 1, 2),
                                       0.3 * (std::pow(j, -2.0 / 3) * i1 - 3) + 0.2 * (std::pow(j, -4.0 / 3) * i2 - 3) +
                                           13.0 / 12 * std::pow(j - 1, 2)};
    for (const Material& material : every_model()) {
        CHECK(AnyLaw{law_of(material)}.energy(h) == Approx(expected[material.index()]).epsilon(1e-12));
    }
}

TEST_CASE("the stress is the derivative of the energy, and the tangent that of the stress") {
    const AnyLaw law = EACH_LAW(0.3);
    Random random;
    for (int trial = 0; trial < 40; ++trial) {
        const Mat3 h = trial == 0 ? Mat3{} : strain_for(law, random), along = random.matrix(), nudge = 1e-6 * along;
        CHECK(dot(law.stress(h), along) ==
              Approx((law.energy(h + nudge) - law.energy(h - nudge)) / 2e-6).epsilon(0).margin(1e-7));
        CHECK(distance(law.tangent(h, along), 5e5 * (law.stress(h + nudge) - law.stress(h - nudge))) < 1e-6);
    }
}

TEST_CASE("particles and elements get the same stress") {
    const AnyLaw law = EACH_LAW(0.3);
    Random random;
    for (int trial = 0; trial < 20; ++trial) {
        const Mat3 h = random.matrix(0.3);
        CHECK(distance(law.respond(h).kirchhoff, law.stress(h) * transpose(add_diagonal(h, 1.0))) < 1e-12);
    }
}

TEST_CASE("rotating a point turns its stress and tangent, and keeps its energy") {
    const AnyLaw law = EACH_LAW(0.3);
    Random random;
    for (int trial = 0; trial < 20; ++trial) {
        const Mat3 h = strain_for(law, random), turn = rotation_matrix(random.vector(), random.uniform(10, 350));
        const Mat3 along = random.matrix();
        if (domain_of(law.law) == detail::Domain::small_strain) { // It ignores only the first order of a rotation.
            CHECK(distance(law.stress(h + skew(random.vector())), law.stress(h)) < 1e-14);
            continue;
        }
        CHECK(law.energy(turned(turn, h)) == Approx(law.energy(h)));
        CHECK(distance(law.stress(turned(turn, h)), turn * law.stress(h)) < 1e-11);
        CHECK(distance(law.tangent(turned(turn, h), turn * along), turn * law.tangent(h, along)) < 1e-10);
    }
}

TEST_CASE("the nearest rotation is found for stretched, flat and inverted material") {
    Random random;
    for (const Vec3 stretch : {Vec3{1, 1, 1}, {10, 0.3, 0.3}, {3, 3, 0.01}, {2, 1, 0}, {1, 1, -0.5}, {2, 1, -0.7}}) {
        const Mat3 left = rotation_matrix(random.vector(), 70), right = rotation_matrix(random.vector(), 200);
        const Mat3 f = left * Mat3{{stretch.x, 0, 0}, {0, stretch.y, 0}, {0, 0, stretch.z}} * right;
        CHECK(distance(detail::nearest_rotation(f), left * right) < 1e-10);
    }
}

TEST_CASE("the stiffness bounds the energy's curvature in every direction") {
    const double poisson = GENERATE(-0.5, 0.0, 0.3, 0.49);
    Random random;
    for (const Material& material : every_model(poisson)) {
        const AnyLaw law{law_of(material)};
        for (int trial = 0; trial < 60; ++trial) {
            const Mat3 h = random.matrix(0.3), any = add_diagonal(random.matrix(), trial % 2 == 0 ? 0.0 : 5.0);
            const Mat3 unit = (1 / norm(any)) * any, flow = unit * add_diagonal(h, 1.0);
            CHECK(dot(unit, law.tangent(h, unit)) <= law.stiffness(h));
            CHECK(dot(flow, law.tangent(h, flow)) <= law.respond(h).stiffness);
        }
    }
}

TEST_CASE("every model is Hooke's law at a strain of 1e-9, even in single precision") {
    const AnyLaw law = EACH_LAW(0.3);
    const Mat3 h = Random().matrix(1e-9);
    const Mat3 hooke = add_diagonal(h + transpose(h), 1.5 * trace(h));
    CHECK(distance(cast<double>(law.respond(cast<float>(h)).kirchhoff), hooke) < 2e-15);
    CHECK(distance(cauchy_stress(law.law, report_point(law.law, h)), hooke) < 2e-15);
    CHECK(lame_at_rest(law.law).mu == Approx(1));
    CHECK(lame_at_rest(law.law).lambda == Approx(1.5));
}

TEST_CASE("von Mises stress ignores pressure") {
    CHECK(von_mises({{7, 0, 0}, {0, 2, 0}, {0, 0, 2}}) == Approx(5));
    CHECK(von_mises({{9, 1, 0}, {1, 9, 0}, {0, 0, 9}}) == Approx(std::sqrt(3.0)));
}
