#pragma once

#include "pliant/math.h"

namespace pl::linalg {

/// The inverse by L D L^T, with negative pivots made positive and null ones left out.
PL_HD Mat3 definite_inverse(const Mat3& block) {
    const double null = 1e-12 * (abs(block.x.x) + abs(block.y.y) + abs(block.z.z));
    Mat3 directions = Mat3::diagonal(1), inverse;
    for (int a = 0; a < 3; ++a) {
        const Vec3 image = block * directions[a];
        if (const double pivot = dot(directions[a], image); abs(pivot) > null) {
            inverse = inverse + (1 / abs(pivot)) * outer(directions[a], directions[a]);
            for (int b = a + 1; b < 3; ++b) {
                directions[b] -= (dot(directions[b], image) / pivot) * directions[a];
            }
        }
    }
    return inverse;
}

} // namespace pl::linalg
