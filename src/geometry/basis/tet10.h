// The quadratic tetrahedron, with its nodes in VTK's order. Tet4 says what each member is.
#pragma once

#include "geometry/basis/interpolate.h"
#include "geometry/basis/tet4.h"

namespace pl {

/// The node of a Tet10 between corners a and b, or the corner itself if they are the same.
PL_HD constexpr int node_between(int a, int b) {
    const int low = a < b ? a : b, high = a + b - low;
    return a == b ? a : high == 3 ? 7 + low : high - low == 2 ? 6 : 4 + low;
}

struct Tet10 : ReferenceTetrahedron {
    using Linear = Tet4;
    static constexpr int order = 2, nodes = 10, gauss_points = 4, vtk_type = 24;
    static constexpr double nodes_in_mesh = 1.7;

    PL_HD static constexpr std::array<int, 2> corners_beside(int node) {
        return node < 4    ? std::array{node, node}
               : node == 6 ? std::array{0, 2}
               : node < 7  ? std::array{node - 4, node - 3}
                           : std::array{node - 7, 3};
    }

    PL_HD static constexpr std::array<int, 6> face_nodes(int face) {
        const auto [a, b, c] = face_corners(face);
        return {a, b, c, node_between(a, b), node_between(b, c), node_between(c, a)};
    }

    PL_HD static std::array<double, nodes> shape_values(const Barycentric& at) {
        std::array<double, nodes> values{};
        for (int a = 0; a < 4; ++a) {
            values[a] = at[a] * (2 * at[a] - 1);
            for (int b = 0; b < a; ++b) {
                values[node_between(a, b)] = 4 * at[a] * at[b];
            }
        }
        return values;
    }

    PL_HD static Vec3 shape_slopes(int node, const Barycentric& at) {
        double partials[4];
        for (int a = 0; a < 4; ++a) {
            partials[a] = node == a ? -1 : 0;
            for (int b = 0; b < 4; ++b) {
                partials[a] += node_between(a, b) == node ? 4 * at[b] : 0;
            }
        }
        return {partials[1] - partials[0], partials[2] - partials[0], partials[3] - partials[0]};
    }

    PL_HD static Mat3 slopes(const Vec3* u, const Barycentric& at) {
        const Vec3 base = partial(u, 0, at);
        return {partial(u, 1, at) - base, partial(u, 2, at) - base, partial(u, 3, at) - base};
    }

    PL_HD static Barycentric gauss_point(int q) {
        const double own = near, other = far;
        return {q == 0 ? own : other, q == 1 ? own : other, q == 2 ? own : other, q == 3 ? own : other};
    }

    PL_HD static double gauss_weight(int /*q*/, double jacobian) { return jacobian / 24; }

    /// By diagonal scaling (Hinton, Rock and Zienkiewicz 1976). Row sums would give the corners a negative mass.
    PL_HD static constexpr double lumped_share(int node) { return node < 4 ? 1.0 / 36 : 4.0 / 27; }

    /// Of the terms of `partial` at point q, only that of b = q differs between the points.
    template <class T>
    PL_HD static void differentiate(const Vector3<T>* u, Matrix3<T>* at_points) {
        Matrix3<T> common{u[0] - u[1], u[0] - u[2], u[0] - u[3]};
        PL_UNROLL
        for (int q = 0; q < 4; ++q) {
            const Vector3<T>& base = u[node_between(0, q)];
            at_points[q] = {u[node_between(1, q)] - base, u[node_between(2, q)] - base, u[node_between(3, q)] - base};
            common = common + T(4 * far) * at_points[q];
        }
        PL_UNROLL
        for (int q = 0; q < 4; ++q) {
            at_points[q] = common + T(4 * (near - far)) * at_points[q];
        }
    }

    template <class T>
    PL_HD static void spread(const Matrix3<T>* at_points, Vector3<T>* to) {
        Matrix3<T> sum = at_points[0] + at_points[1] + at_points[2] + at_points[3];
        PL_UNROLL
        for (int n = 0; n < nodes; ++n) {
            to[n] = n == 0 ? sum.x + sum.y + sum.z : n < 4 ? -sum[n - 1] : Vector3<T>{T(0.0), T(0.0), T(0.0)};
        }
        PL_UNROLL
        for (int q = 0; q < 4; ++q) {
            Matrix3<T> part = T(4 * far) * sum + T(4 * (near - far)) * at_points[q];
            to[node_between(0, q)] -= part.x + part.y + part.z;
            to[node_between(1, q)] += part.x;
            to[node_between(2, q)] += part.y;
            to[node_between(3, q)] += part.z;
        }
    }

    /// By the linear field through the four points.
    template <class T>
    PL_HD static T extrapolate(const T* at_points, int corner) {
        const T sum = at_points[0] + at_points[1] + at_points[2] + at_points[3];
        return (1 / (near - far)) * (at_points[corner] + -far * sum);
    }

    PL_HD static double volume(const Vec3* positions) {
        double sum = 0;
        for (int point = 0; point < fine_rule_size; ++point) {
            const QuadraturePoint sample = fine_rule(point);
            sum += sample.weight * determinant(slopes(positions, sample.at));
        }
        return sum;
    }

    template <class T, class Square>
    PL_HD static auto mean_square(const T* at_nodes, const Square& square) {
        decltype(square(*at_nodes)) mean{};
        for (int point = 0; point < fine_rule_size; ++point) {
            const QuadraturePoint sample = fine_rule(point);
            mean += 6 * sample.weight * square(interpolate<Tet10>(at_nodes, sample.at));
        }
        return mean;
    }

private:
    /// The barycentric coordinates of Gauss point q: the first for corner q, the second for the others.
    static constexpr double near = 0.58541019662496845446, far = 0.13819660112501051518;

    /// The derivative along barycentric coordinate a, which is 4 sum_b at_b u_ab - u_a, with u taken from node 0's.
    PL_HD static Vec3 partial(const Vec3* u, int a, const Barycentric& at) {
        Vec3 sum = u[0] - u[a];
        for (int b = 0; b < 4; ++b) {
            sum += 4 * at[b] * (u[node_between(a, b)] - u[0]);
        }
        return sum;
    }
};

} // namespace pl
