#include "mpm/lagrangian/neighbourhood.h"

#include "geometry/affine.h"
#include "support/testing.h"

using namespace pl;

TEST_CASE("neighbours give a gradient only if they span space, whichever way they lie") {
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        const Mat3 axes = rotation_matrix(random.vector(), 180 * random.uniform());
        mpm::Mat3f spread;
        for (int dimensions = 1; dimensions <= 3; ++dimensions) {
            const mpm::Vec3f apart = cast<float>(random.uniform(0.3, 1) * axes[dimensions - 1]);
            spread = spread + outer(apart, apart);
            CHECK(mpm::spans_space(spread) == (dimensions == 3));
        }
    }
}
