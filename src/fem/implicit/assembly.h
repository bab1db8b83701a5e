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

/// A tangent in double precision, without its unit. It may be the sum of several Gauss points'.
struct SummedTangent {
    double entries[packed(9, 0)]{};

    PL_HD void add(const ElementData& data, Index point) {
        for (int part = 0; part < (data.precise ? 2 : 1); ++part) {
            const float* from = (part == 0 ? data.tangent : data.tangent_rest).address(point);
            data.tile == cpu_tile ? add<cpu_tile>(from) : add<gpu_tile>(from);
        }
    }

    /// The flux when a shape function with these slopes moves along an axis.
    PL_HD Mat3 flux(const Vec3& slopes, int axis) const {
        Mat3 found;
        PL_UNROLL
        for (int k = 0; k < 9; ++k) {
            found[k / 3][k % 3] = slopes.x * entries[packed(axis, k)] + slopes.y * entries[packed(3 + axis, k)] +
                                  slopes.z * entries[packed(6 + axis, k)];
        }
        return found;
    }

private:
    template <std::size_t Tile>
    PL_HD void add(const float* from) {
        for (int k = 0; k < packed(9, 0); ++k) {
            entries[k] += from[k * Tile];
        }
    }
};

/// The stiffness between one node of an element and each of its nodes. `tangent_at(q)` gives a SummedTangent.
template <class Basis, class TangentAt>
PL_HD std::array<Mat3, Basis::nodes> stiffness_row(int own, double unit, const TangentAt& tangent_at) {
    Mat3 fluxes[3][Basis::gauss_points];
    for (int q = 0; q < Basis::gauss_points; ++q) {
        const SummedTangent& tangent = tangent_at(q);
        const Vec3 slopes = unit * Basis::shape_slopes(own, Basis::gauss_point(q));
        PL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            fluxes[axis][q] = tangent.flux(slopes, axis);
        }
    }
    std::array<Mat3, Basis::nodes> blocks;
    PL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        Vec3 forces[Basis::nodes];
        Basis::spread(fluxes[axis], forces);
        for (int other = 0; other < Basis::nodes; ++other) {
            blocks[other][axis] = forces[other];
        }
    }
    return blocks;
}

} // namespace pl::fem
