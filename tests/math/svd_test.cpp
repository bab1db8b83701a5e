#include "math/svd.h"

#include "geometry/affine.h"
#include "math/closed_form_eigen.h"
#include "support/testing.h"

#include <algorithm>

using namespace pl;

namespace {

Mat3 diagonal(const Vec3& d) {
    return {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}};
}

/// `sigma` descends in size. Each is tried along the axes, and then turned at random.
template <class T, int Sweeps>
void check_svd(const Vec3& sigma, double tolerance) {
    CAPTURE(sigma.x, sigma.y, sigma.z);
    Random random;
    for (int trial = 0; trial < 50; ++trial) {
        const double degrees = trial == 0 ? 0 : 180;
        const Mat3 f = rotation_matrix(random.vector(), degrees * random.uniform()) * diagonal(sigma) *
                       rotation_matrix(random.vector(), degrees * random.uniform());
        const Svd<T> svd = svd_of<Sweeps>(cast<T>(add_diagonal(f, -1.0)));
        const Mat3 left = cast<double>(svd.left), right = cast<double>(svd.right);
        const Vec3 found = cast<double>(svd.sigma);
        const double margin = tolerance * max(1.0, sigma.x);
        for (const Mat3& axes : {left, right}) {
            CHECK(distance(axes * transpose(axes), Mat3::diagonal(1)) < tolerance);
            CHECK(determinant(axes) > 0);
        }
        CHECK(distance(found, sigma) < margin);
        CHECK(distance(transpose(left) * diagonal(found) * right, f) < margin);
    }
}

} // namespace

TEST_CASE("the SVD handles plain, inverted, flat and repeated singular values") {
    for (const Vec3& sigma : {Vec3{3, 2, 0.5},
                              {1, 1, 1},
                              {2, 2, 0.5},
                              {2, 0.5, 0.5},
                              {1.0001, 1, 0.9999},
                              {3, 2, -0.5},
                              {1, 1, -1},
                              {2, 1, -1},
                              {2, 1, 0},
                              {1, 1, 0}}) {
        check_svd<double, 5>(sigma, 1e-13);
        check_svd<float, 4>(sigma, 1e-5);
    }
}

TEST_CASE("the SVD of a line or a point keeps half its digits") {
    for (const Vec3& sigma : {Vec3{2, 0, 0}, {0, 0, 0}}) {
        check_svd<double, 5>(sigma, 1e-7);
    }
}

TEST_CASE("a strain of 1e-9 keeps its digits in single precision") {
    const Mat3 axes = rotation_matrix({1, 2, 3}, 50);
    const Vec3 excess = cast<double>(svd_of<4>(cast<float>(along_axes(axes, Vec3{3e-9, 1e-9, -2e-9}))).excess);
    CHECK(distance(excess, {6e-9, 2e-9, -4e-9}) < 1e-14);
}

TEST_CASE("the closed form finds principal axes to the rounding of a float, however close their values are") {
    const Vec3 values = GENERATE(Vec3{3, 2, 0.5}, Vec3{1, 0, -1}, Vec3{1, 1, 1}, Vec3{2, 2, -0.5}, Vec3{2, 0.5, 0.5},
                                 Vec3{1.0001, 1, -1}, Vec3{1.000001, 1, 0.999999}, Vec3{1, 0, 0}, Vec3{});
    const double size = GENERATE(1e-12, 1e-4, 1.0, 1e4);
    CAPTURE(values.x, values.y, values.z, size);
    Random random;
    double skew = 0, value_error = 0, matrix_error = 0;
    for (int trial = 0; trial < 200; ++trial) {
        const Mat3 matrix = along_axes(
            rotation_matrix(random.vector(), trial < 3 ? 90 * trial : 180 * random.uniform()), size * values);
        const Principal<float> found = closed_form_principal(cast<float>(matrix));
        const Mat3 axes = cast<double>(found.axes);
        REQUIRE(determinant(axes) > 0);
        std::array sorted{found.values.x, found.values.y, found.values.z};
        std::ranges::sort(sorted);
        skew = max(skew, distance(axes * transpose(axes), Mat3::diagonal(1)));
        value_error = max(value_error, distance(Vec3{sorted[2], sorted[1], sorted[0]}, size * values));
        matrix_error = max(matrix_error, distance(along_axes(axes, cast<double>(found.values)), matrix));
    }
    CHECK(skew < 2e-6);
    CHECK(value_error <= 2e-6 * size * length(values));
    CHECK(matrix_error <= 2e-6 * size * length(values));
}
