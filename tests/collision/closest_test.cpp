#include "collision/closest.h"
#include "geometry/affine.h"
#include "support/testing.h"

using namespace pl;
using collision::Quad;

namespace {

template <class Function>
long double least_between(long double low, long double high, const Function& convex) {
    for (int cut = 0; cut < 70; ++cut) {
        const long double a = low + 0.382L * (high - low), b = high - 0.382L * (high - low);
        if (convex(a) < convex(b)) {
            high = b;
        } else {
            low = a;
        }
    }
    return convex(low);
}

/// By a search over both parameters, in long double.
double searched_distance(const Quad& quad) {
    const auto apart = [&](long double s, long double t) {
        const std::array weights =
            quad.split == 1 ? std::array{1.0L, s + t - 1, -s, -t} : std::array{1 - s, s, t - 1, -t};
        long double squared = 0;
        for (int axis = 0; axis < 3; ++axis) {
            long double sum = 0;
            for (int k = 0; k < 4; ++k) {
                sum += weights[k] * quad.points[k][axis];
            }
            squared += sum * sum;
        }
        return std::sqrt(squared);
    };
    return static_cast<double>(least_between(0, 1, [&](long double s) {
        return least_between(0, quad.split == 1 ? 1 - s : 1, [&](long double t) { return apart(s, t); });
    }));
}

Quad turned(Quad quad, Random& random) {
    const Mat3 turn = rotation_matrix(random.vector(), random.uniform(0, 360));
    for (Vec3& point : quad.points) {
        point = turn * point;
    }
    return quad;
}

/// Slivers, needles, points, and edges that are almost parallel or collinear, `gap` apart.
std::vector<Quad> awkward_quads(double thin, double gap) {
    return {{{{0.4, thin / 4, gap}, {0, 0, 0}, {1, 0, 0}, {0.5, thin, 0}}, 1},
            {{{0.9, 0, gap}, {0, 0, 0}, {1, -thin, 0}, {1, thin, 0}}, 1},
            {{{0.5, -thin, gap}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, 1},
            {{{thin, thin, gap}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, 1},
            {{{0, 0, gap}, {0, 0, 0}, {thin, 0, 0}, {0, thin, 0}}, 1},
            {{{0, -thin, gap}, {1, thin, gap}, {0.2, 0, 0}, {1.3, 0, 0}}, 2},
            {{{0, 0, gap}, {1, 0, gap + thin}, {0.2, 0, 0}, {0.7, 0, 0}}, 2},
            {{{0, 0, 0}, {1, 0, 0}, {1 + gap, 0, 0}, {2, thin, 0}}, 2},
            {{{0.5, 0, gap}, {0.5, thin, gap}, {0, 0, 0}, {1, 0, 0}}, 2}};
}

} // namespace

TEST_CASE("distances equal those of a brute-force search, however degenerate the pair", "[contact]") {
    Random random;
    std::vector<Quad> quads;
    quads.reserve(40);
    for (int n = 0; n < 40; ++n) {
        quads.push_back({{random.vector(), random.vector(), random.vector(), random.vector()}, 1 + n % 2});
    }
    for (const double thin : {1e-3, 1e-7, 1e-11, 0.0}) {
        for (const Quad& quad : awkward_quads(thin, GENERATE(1e-2, 1e-8))) {
            quads.push_back(turned(quad, random));
        }
    }
    for (const Quad& quad : quads) {
        const collision::Closest closest = closest_of(quad);
        CHECK(std::abs(closest.distance() - searched_distance(quad)) < 1e-12);
        Vec3 between;
        for (int k = 0; k < 4; ++k) {
            between += closest.weights[k] * quad.points[k];
        }
        CHECK(std::abs(length(between) - closest.distance()) < 1e-9);
    }
}

TEST_CASE("the weights and the normal are the distance's derivative", "[contact]") {
    Random random;
    // Each with a finite-difference step within which the distance is smooth.
    std::vector<std::pair<Quad, double>> cases;
    cases.reserve(200);
    for (int n = 0; n < 200; ++n) {
        cases.emplace_back(Quad{{random.vector(), random.vector(), random.vector(), random.vector()}, 1 + n % 2}, 1e-7);
    }
    for (const Quad& quad : awkward_quads(1e-3, 1e-6)) {
        cases.emplace_back(turned(quad, random), 1e-10);
    }
    for (const auto& [quad, step] : cases) {
        const collision::Closest closest = closest_of(quad);
        for (int n = 0; n < 12; ++n) {
            Quad more = quad, less = quad;
            more.points[n / 3][n % 3] += step;
            less.points[n / 3][n % 3] -= step;
            const double slope = (closest_of(more).distance() - closest_of(less).distance()) / (2 * step);
            CHECK(std::abs(slope - closest.weights[n / 3] * closest.normal()[n % 3]) < 1e-4);
        }
    }
}
