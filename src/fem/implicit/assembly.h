// Assembly of the tangent stiffness into 3x3 blocks between nodes, for preconditioners.
#pragma once

#include "fem/boundary/supports.h"
#include "fem/elements/element_data.h"
#include "linalg/block_matrix.h"

namespace pl::fem {

/// The block with its constrained rows and columns set to zero.
PL_HD Mat3 free_part(const Mat3& block, AxisBits rows, AxisBits columns) {
    Mat3 part;
    for (int axis = 0; axis < 3; ++axis) {
        part[axis] = (rows >> axis & 1) != 0 ? Vec3{} : along(static_cast<AxisBits>(~columns), block[axis]);
    }
    return part;
}

struct KeepFreePart {
    linalg::BlockRows matrix;
    const AxisBits* constrained;

    PL_HD void operator()(Index row) const {
        for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
            matrix.blocks[k] = free_part(matrix.blocks[k], constrained[row], constrained[matrix.columns[k]]);
        }
    }
};

/// The stiffness between one shape function, given by its slopes, and each of the three reference coordinates.
struct Coupling {
    Mat3 with[3];

    PL_HD void add(const ElementData& data, Index point, const Vec3& slopes) {
        add(data.tangent.load(point), data.tangent_unit * slopes);
        if (data.precise) {
            add(data.tangent_rest.load(point), data.tangent_unit * slopes);
        }
    }

    PL_HD void add(const Tangent& tangent, const Vec3& slopes) {
        PL_UNROLL
        for (int row = 0; row < 9; ++row) {
            const double factor = slopes[row / 3];
            PL_UNROLL
            for (int column = 0; column < 9; ++column) {
                with[column / 3][row % 3][column % 3] += factor * tangent[packed(row, column)];
            }
        }
    }

    PL_HD Mat3 along(const Vec3& slopes) const { return slopes.x * with[0] + slopes.y * with[1] + slopes.z * with[2]; }
};

} // namespace pl::fem
