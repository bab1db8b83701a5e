#include "fem/cinv.h"
#include "pliant/field/subfield.h"
#include "support/testing.h"

#include <Eigen/Dense>

using namespace pl;

TEST_CASE("the Cinv kernel matches Eigen, with the same bits for a matrix entry and three rows", "[device]") {
    const auto executor = make_executor(EACH_DEVICE());
    Random random;
    for (const auto& [tile, count] : {std::pair{32U, 197U}, {Layout::aos, 10U}, {Layout::soa, 33U}}) {
        Subfield items(*executor,
                       {entry<Mat3>("F"), entry<double>("mu"), entry<double>("lambda"), entry<Mat3>("inverse"),
                        entry<double>("q"), entry<Vec3>("row2"), entry<double>("row_q"), entry<Vec3>("row0"),
                        entry<Vec3>("row1")},
                       {.tile = tile});
        std::vector<Mat3> f(count);
        std::vector<double> mu(count), lambda(count);
        for (Index i = 0; i < count; ++i) {
            f[i] = add_diagonal(random.matrix(0.3), 1.0);
            mu[i] = random.uniform(1, 2);
            lambda[i] = random.uniform(0, 9);
        }
        items.resize(count);
        items.upload<Mat3>("F", f);
        items.upload<double>("mu", mu);
        items.upload<double>("lambda", lambda);
        CinvViews views{items.view<Mat3>("F"), items.view<double>("mu"), items.view<double>("lambda"),
                        items.view<Mat3>("inverse"), items.view<double>("q")};
        compute_cinv(*executor, count, views);
        views.inverse = {items.view<Vec3>("row0"), items.view<Vec3>("row1"), items.view<Vec3>("row2")};
        views.q = items.view<double>("row_q");
        compute_cinv(*executor, count, views);

        const auto inverse = items.download<Mat3>("inverse");
        const auto q = items.download<double>("q");
        const auto row0 = items.download<Vec3>("row0"), row1 = items.download<Vec3>("row1"),
                   row2 = items.download<Vec3>("row2");
        CHECK(q == items.download<double>("row_q"));
        for (Index i = 0; i < count; ++i) {
            using Map = Eigen::Map<const Eigen::Matrix<double, 3, 3, Eigen::RowMajor>>;
            const Map deformation(&f[i].x.x);
            CHECK(Map(&inverse[i].x.x).isApprox((deformation.transpose() * deformation).inverse(), 1e-12));
            CHECK(q[i] == Approx(lambda[i] * std::log(deformation.determinant()) - mu[i]).epsilon(1e-11));
            CHECK(inverse[i] == Mat3{row0[i], row1[i], row2[i]});
        }
    }
}
