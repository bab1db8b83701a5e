#include "geometry/affine.h"
#include "material/stress.h"
#include "support/testing.h"

using namespace pl;

namespace {

// Young's modulus 2.6 and Poisson's ratio 0.3 give mu = 1 and lambda = 1.5.
const auto law = NeoHookean{.density = 1, .young = 2.6, .poisson = 0.3}.law();

} // namespace

TEST_CASE("the energy is the published formula") {
    const double j = 1.4 * 0.7;
    const double expected =
        0.5 * (1.4 * 1.4 + 0.7 * 0.7 + 1 + 0.3 * 0.3 - 3) - std::log(j) + 0.75 * std::log(j) * std::log(j);
    CHECK(law.energy(Mat3{{0.4, 0.3, 0}, {0, -0.3, 0}, {}}) == Approx(expected).epsilon(1e-12));
}

TEST_CASE("both forms of the stress are the derivative of the energy") {
    Random random;
    for (int trial = 0; trial < 100; ++trial) {
        const Mat3 h = random.matrix(0.3), f = add_diagonal(h, 1.0);
        Mat3 first_piola;
        for (int n = 0; n < 9; ++n) {
            Mat3 nudge;
            nudge[n / 3][n % 3] = 1e-6;
            first_piola[n / 3][n % 3] = (law.energy(h + nudge) - law.energy(h - nudge)) / 2e-6;
        }
        CHECK(distance(f * law.second_piola(h), first_piola) < 1e-7);
        CHECK(distance(law.respond(h).kirchhoff, f * law.second_piola(h) * transpose(f)) < 1e-13);
    }
}

TEST_CASE("rotating a point turns its stress and keeps its energy") {
    Random random;
    for (int trial = 0; trial < 20; ++trial) {
        const Mat3 h = random.matrix(0.3), turn = rotation_matrix(random.vector(), random.uniform(0, 360));
        const Mat3 turned = add_diagonal(turn * add_diagonal(h, 1.0), -1.0);
        CHECK(law.energy(turned) == Approx(law.energy(h)));
        CHECK(distance(cauchy_stress(law, turned), turn * cauchy_stress(law, h) * transpose(turn)) < 1e-12);
    }
}

TEST_CASE("the stiffness bounds the energy's curvature along every velocity gradient") {
    Random random;
    for (const double poisson : {-0.5, 0.0, 0.3, 0.49}) {
        const auto any = NeoHookean{.density = 1, .young = 1, .poisson = poisson}.law();
        for (int trial = 0; trial < 200; ++trial) {
            const Mat3 h = random.matrix(0.3), l = add_diagonal(random.matrix(), trial % 2 == 0 ? 0.0 : 5.0);
            const Mat3 nudge = (1e-4 / std::sqrt(dot(l, l))) * l * add_diagonal(h, 1.0);
            const double curvature = (any.energy(h + nudge) - 2 * any.energy(h) + any.energy(h - nudge)) / 1e-8;
            CHECK(curvature <= any.respond(h).stiffness);
        }
    }
}

TEST_CASE("in single precision, a strain of 1e-9 still gives Hooke's stress") {
    const Mat3 h = Random().matrix(1e-9);
    const Mat3 hooke = add_diagonal(h + transpose(h), 1.5 * trace(h));
    CHECK(distance(cast<double>(law.respond(cast<float>(h)).kirchhoff), hooke) < 1e-15);
}

TEST_CASE("von Mises stress ignores pressure") {
    CHECK(von_mises({{7, 0, 0}, {0, 2, 0}, {0, 0, 2}}) == Approx(5));
    CHECK(von_mises({{9, 1, 0}, {1, 9, 0}, {0, 0, 9}}) == Approx(std::sqrt(3.0)));
}
