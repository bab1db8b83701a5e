// Assembly of the tangent stiffness into 3x3 blocks between nodes, for preconditioners.
#pragma once

#include "fem/boundary/supports.h"
#include "fem/elements/stiffness.h"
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

/// It may be the sum of several Gauss points' tangents.
struct SummedTangent : WideTangent<double> {
    PL_HD SummedTangent() : WideTangent{} {}

    PL_HD void add(const ElementData& data, Index point) {
        for (int part = 0; part < (data.precise ? 2 : 1); ++part) {
            const float* from = (part == 0 ? data.tangent : data.tangent_rest).address(point);
            data.tile == cpu_tile ? add<cpu_tile>(from) : add<gpu_tile>(from);
        }
    }

private:
    template <std::size_t Tile>
    PL_HD void add(const float* from) {
        for (int k = 0; k < packed(9, 0); ++k) {
            entries[k] += from[k * Tile];
        }
    }
};

} // namespace pl::fem
