// The Krylov solver, on a matrix whose eigenvalues are known.
#include "linalg/krylov.h"
#include "support/testing.h"

#include <algorithm>

using namespace pl;
using linalg::Vector;

namespace {

constexpr int size = 40;

/// A chain of springs with `lean` more to one side than the other, less `shift` times the identity.
std::vector<Vec3> chain(const std::vector<Vec3>& x, double lean, double shift) {
    std::vector<Vec3> y(size);
    for (int i = 0; i < size; ++i) {
        y[i] = (2 - shift) * x[i] - (1 + lean) * (i > 0 ? x[i - 1] : Vec3{}) -
               (1 - lean) * (i + 1 < size ? x[i + 1] : Vec3{});
    }
    return y;
}

} // namespace

TEST_CASE("the Krylov solver inverts a matrix, symmetric or not, and sees when one is indefinite", "[solve][device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    Random random;
    std::vector<Vec3> wanted(size);
    std::ranges::generate(wanted, [&] { return random.vector(); });
    Vector x(*executor, size);
    const auto solve_for = [&](double lean, double shift, const linalg::KrylovDef& def) {
        return linalg::Krylov(scratch).solve(
            [&](const Vector& in, Vector& out) { out.upload(chain(in.download(), lean, shift)); },
            [](const Vector& in, Vector& out) { linalg::assign(out, in); },
            Vector(*executor, chain(wanted, lean, shift)), x, def);
    };
    for (const double lean : {0.0, 0.1}) {
        const linalg::KrylovResult result = solve_for(lean, -0.05, {.tolerance = 1e-11, .symmetric = lean == 0});
        CHECK(result.negative_pivots == 0);
        CHECK(result.iterations <= (lean == 0 ? size + 1 : 4 * size));
        linalg::combine(x, 1, x, -1, Vector(*executor, wanted));
        CHECK(linalg::largest(scratch, x) < 1e-8);
    }
    // The least eigenvalue of the chain is 2 - 2 cos(pi / 41) = 0.00587.
    CHECK(solve_for(0, 0.0055, {.tolerance = 1e-11}).negative_pivots == 0);
    CHECK(solve_for(0, 0.0062, {.tolerance = 1e-11, .most_negative_pivots = 0}).negative_pivots == 1);
}

TEST_CASE("an iteration after the answer is found does not spoil it", "[solve]") {
    const std::unique_ptr<Executor> executor = make_executor(Device::cpu(1));
    Scratch scratch(*executor);
    Random random;
    Vector x(*executor, 1);
    for (int trial = 0; trial < 200; ++trial) {
        const double stiffness = random.uniform(1, 9), force = random.uniform(1, 9);
        const linalg::KrylovResult result = linalg::Krylov(scratch).solve(
            [&](const Vector& in, Vector& out) { linalg::combine(out, stiffness, in, 0, in); },
            [](const Vector& in, Vector& out) { linalg::combine(out, 0.3, in, 0, in); },
            Vector(*executor, std::vector<Vec3>{{force, 0, 0}}), x, {});
        REQUIRE(x.download()[0].x == Approx(force / stiffness).epsilon(1e-12));
        REQUIRE(result.negative_pivots == 0);
    }
}

TEST_CASE("a solve stops where it would if every iteration were tested", "[solve][device]") {
    const std::unique_ptr<Executor> executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    Random random;
    std::vector<Vec3> forces(size);
    std::ranges::generate(forces, [&] { return random.vector(); });
    const Vector b(*executor, forces);
    linalg::Krylov krylov(scratch);
    // These stop for the tolerance, for a sudden end of the Krylov space, and for negative curvature.
    const auto [lean, shift, tolerance] = GENERATE(table<double, double, double>(
        {{0, -0.3, 1e-2}, {0, -0.05, 1e-3}, {0.1, -0.3, 1e-6}, {0, 0.005, 1e-9}, {0, 0.01, 1e-9}, {0, 0.1, 1e-9}}));
    const auto solve_in = [&, lean = lean, shift = shift, tolerance = tolerance](int iterations) {
        Vector x(*executor, size);
        const linalg::KrylovResult result =
            krylov.solve([&](const Vector& in, Vector& out) { out.upload(chain(in.download(), lean, shift)); },
                         [](const Vector& in, Vector& out) { linalg::assign(out, in); }, b, x,
                         {tolerance, iterations, lean == 0, 0});
        return std::pair(result, x.download());
    };
    const auto [result, x] = solve_in(1000);
    if (shift > 0.006) {
        REQUIRE(result.negative_pivots == 1);
        const Vector& direction = krylov.last_direction();
        CHECK(linalg::inner(scratch, direction, Vector(*executor, chain(direction.download(), lean, shift))) < 0);
    }
    CHECK(solve_in(result.iterations).second == x);
    const linalg::KrylovResult earlier = solve_in(result.iterations - 1).first;
    CHECK(earlier.reduction > tolerance);
    CHECK(earlier.negative_pivots == 0);
}
