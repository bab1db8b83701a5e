// What must hold of every element type.
#include "geometry/basis/basis.h"
#include "geometry/element_face.h"
#include "support/testing.h"

using namespace pl;

namespace {

template <class Test>
void for_every_basis(const Test& test) {
    const auto one = [&]<class Basis>(Basis basis) {
        INFO("the basis of VTK type " << Basis::vtk_type);
        test(basis);
    };
    [&]<class... Bases>(std::variant<Bases...>) { (one(Bases{}), ...); }(AnyBasis{});
}

// A reference element is given to these tests by overloads of the next four functions.

Barycentric point_at(ReferenceTetrahedron /*shape*/, const Vec3& x) {
    return {1 - x.x - x.y - x.z, x.x, x.y, x.z};
}

Vec3 coordinates_of(const Barycentric& at) {
    return {at[1], at[2], at[3]};
}

Vec3 corner_of(ReferenceTetrahedron /*shape*/, int corner) {
    return std::array{Vec3{}, Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}[corner];
}

/// Of x^i y^j z^k.
double exact_integral(ReferenceTetrahedron /*shape*/, int i, int j, int k) {
    return std::tgamma(i + 1) * std::tgamma(j + 1) * std::tgamma(k + 1) / std::tgamma(i + j + k + 4);
}

template <class Basis>
std::array<Vec3, Basis::nodes> reference_nodes(Basis basis) {
    std::array<Vec3, Basis::nodes> nodes;
    for (int n = 0; n < Basis::nodes; ++n) {
        const auto [a, b] = Basis::corners_beside(n);
        nodes[n] = 0.5 * (corner_of(basis, a) + corner_of(basis, b));
    }
    return nodes;
}

template <int Count>
std::array<Vec3, Count> random_vectors(Random& random) {
    std::array<Vec3, Count> values;
    std::ranges::generate(values, [&] { return random.vector(); });
    return values;
}

template <class Basis, class Rule>
void check_degree(Basis basis, int size, const Rule& rule, int degree) {
    for (int i = 0; i <= degree; ++i) {
        for (int j = 0; i + j <= degree; ++j) {
            for (int k = 0; i + j + k <= degree; ++k) {
                double sum = 0;
                for (int point = 0; point < size; ++point) {
                    const auto [at, weight] = rule(point);
                    const Vec3 x = coordinates_of(at);
                    sum += weight * std::pow(x.x, i) * std::pow(x.y, j) * std::pow(x.z, k);
                }
                CHECK(std::abs(sum / exact_integral(basis, i, j, k) - 1) < 1e-13);
            }
        }
    }
}

} // namespace

TEST_CASE("shape functions are a partition of unity, and each is 1 at its own node alone", "[basis]") {
    for_every_basis([]<class Basis>(Basis basis) {
        const auto nodes = reference_nodes(basis);
        const auto inside = Basis::shape_values(point_at(basis, {0.11, 0.23, 0.37}));
        double sum = 0, lumped = 0;
        for (int n = 0; n < Basis::nodes; ++n) {
            sum += inside[n];
            lumped += Basis::lumped_share(n);
            CHECK(Basis::lumped_share(n) > 0);
            for (int m = 0; m < Basis::nodes; ++m) {
                CHECK(Basis::shape_values(point_at(basis, nodes[m]))[n] == (m == n ? 1 : 0));
            }
        }
        CHECK(std::abs(sum - 1) < 1e-14);
        CHECK(std::abs(lumped - 1) < 1e-14);
    });
}

TEST_CASE("the slopes of a basis agree with finite differences", "[basis]") {
    for_every_basis([]<class Basis>(Basis basis) {
        Random random;
        const auto u = random_vectors<Basis::nodes>(random);
        const auto value = [&](const Vec3& x) { return interpolate<Basis>(u.data(), point_at(basis, x)); };
        Mat3 at_points[Basis::gauss_points];
        Basis::differentiate(u.data(), at_points);
        for (int q = 0; q < Basis::gauss_points; ++q) {
            const auto at = Basis::gauss_point(q);
            Mat3 differences, by_nodes;
            for (int axis = 0; axis < 3; ++axis) {
                const Vec3 step = Mat3::diagonal(1e-5)[axis];
                differences[axis] = (value(coordinates_of(at) + step) - value(coordinates_of(at) - step)) / 2e-5;
            }
            for (int n = 0; n < Basis::nodes; ++n) {
                by_nodes = by_nodes + outer(Basis::shape_slopes(n, at), u[n]);
            }
            CHECK(distance(by_nodes, differences) < 1e-9);
            CHECK(distance(Basis::slopes(u.data(), at), differences) < 1e-9);
            CHECK(distance(at_points[q], differences) < 1e-9);
        }
    });
}

TEST_CASE("a basis spreads by the transpose of its differentiation", "[basis]") {
    for_every_basis([]<class Basis>(Basis) {
        Random random;
        Mat3 flux[Basis::gauss_points];
        std::ranges::generate(flux, [&] { return random.matrix(); });
        Vec3 spread[Basis::nodes];
        Basis::spread(flux, spread);
        for (int n = 0; n < Basis::nodes; ++n) {
            Vec3 sum;
            for (int q = 0; q < Basis::gauss_points; ++q) {
                sum += Basis::shape_slopes(n, Basis::gauss_point(q)) * flux[q];
            }
            CHECK(distance(spread[n], sum) < 1e-13);
        }
    });
}

TEST_CASE("quadrature is exact for the stiffness and the mass of a straight element", "[basis]") {
    for_every_basis([]<class Basis>(Basis basis) {
        const auto gauss = [](int q) { return std::pair{Basis::gauss_point(q), Basis::gauss_weight(q, 1)}; };
        check_degree(basis, Basis::gauss_points, gauss, max(1, 2 * (Basis::order - 1)));
        check_degree(basis, Basis::fine_rule_size, Basis::fine_rule, 2 * Basis::order + 1);

        const Mat3 map{{2, 0.3, 0}, {-0.1, 1, 0.4}, {0.2, 0, 3}};
        const double volume = exact_integral(basis, 0, 0, 0);
        std::array<Vec3, Basis::nodes> positions = reference_nodes(basis);
        std::array<double, Basis::nodes> field;
        for (int n = 0; n < Basis::nodes; ++n) {
            field[n] = std::pow(positions[n].x, Basis::order);
            positions[n] = map * positions[n];
        }
        CHECK(std::abs(Basis::volume(positions.data()) - volume * determinant(map)) < 1e-14);
        const double mean = Basis::mean_square(field.data(), [](double value) { return value * value; });
        CHECK(std::abs(mean - exact_integral(basis, 2 * Basis::order, 0, 0) / volume) < 1e-14);
    });
}

TEST_CASE("extrapolation to the corners is exact for an element's own slopes", "[basis]") {
    for_every_basis([]<class Basis>(Basis basis) {
        Random random;
        const auto u = random_vectors<Basis::nodes>(random);
        Mat3 at_points[Basis::gauss_points];
        Basis::differentiate(u.data(), at_points);
        for (int corner = 0; corner < Basis::corners; ++corner) {
            const Mat3 exact = Basis::slopes(u.data(), point_at(basis, corner_of(basis, corner)));
            CHECK(distance(Basis::extrapolate(at_points, corner), exact) < 1e-13);
        }
    });
}

TEST_CASE("the faces of a curved element enclose its volume", "[basis]") {
    for_every_basis([]<class Basis>(Basis basis) {
        Random random;
        std::array<Vec3, Basis::nodes> positions = reference_nodes(basis);
        std::ranges::for_each(positions, [&](Vec3& position) { position += splat(1.0) + random.vector(0.05); });
        double flux = 0;
        for (int side = 0; side < 4; ++side) {
            FaceVectors face{};
            std::ranges::transform(Basis::face_nodes(side), face.at_node, [&](int n) { return positions[n]; });
            for (int point = 0; point < face_rule_size; ++point) {
                const Vec3 at = face_point(point);
                flux += whole_face[point] * dot(face.value(Basis::order, at), face.area_vector(Basis::order, at));
            }
        }
        CHECK(std::abs(flux / 3 - Basis::volume(positions.data())) < 1e-13);
    });
}
