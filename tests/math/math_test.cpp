#include "pliant/keyed.h"
#include "support/testing.h"

#include <Eigen/Dense>

using namespace pl;

namespace {

Eigen::Vector3d eigen(const Vec3& v) {
    return {v.x, v.y, v.z};
}

Eigen::Matrix3d eigen(const Mat3& m) {
    Eigen::Matrix3d result;
    result << m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y, m.z.z;
    return result;
}

} // namespace

TEST_CASE("vectors and matrices agree with Eigen") {
    Random random;
    for (int trial = 0; trial < 50; ++trial) {
        const Mat3 a = random.matrix(), b = random.matrix();
        const Vec3 u = random.vector(), v = random.vector();
        CHECK(eigen(a * b).isApprox(eigen(a) * eigen(b)));
        CHECK(eigen(a * u).isApprox(eigen(a) * eigen(u)));
        CHECK(eigen(u * a).isApprox(eigen(a).transpose() * eigen(u)));
        CHECK(eigen(inverse(a)).isApprox(eigen(a).inverse(), 1e-9));
        CHECK(eigen(outer(u, v)).isApprox(eigen(u) * eigen(v).transpose()));
        CHECK(eigen(cross(u, v)).isApprox(eigen(u).cross(eigen(v))));
        CHECK(eigen(skew(u) * v).isApprox(eigen(u).cross(eigen(v))));
        CHECK(determinant(a) == Approx(eigen(a).determinant()));
    }
}

TEST_CASE("a keyed value is linear between keys and held outside them") {
    const auto keyed = Keyed<double>::from_keys({{1, 10}, {2, 30}, {4, -10}, {5, 0}});
    for (const auto& [time, value] :
         {std::pair{-7.0, 10.0}, {1, 10}, {1.25, 15}, {2, 30}, {3.5, 0}, {4.5, -5}, {9, 0}}) {
        CHECK(keyed.at(time) == value);
    }
    CHECK(Keyed<Vec3>(1, 2, 3).at(5) == Vec3{1, 2, 3});
}
