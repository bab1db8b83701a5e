// The Cinv kernel: the neo-Hookean stress, in the parts S = mu I + q C^-1, for every item of a subfield.
#pragma once

#include "pliant/exec/executor.h"
#include "pliant/field/view.h"

namespace pl {

/// Where C^-1 goes. One matrix entry and three row entries are the same to the kernel, so they get the same bits.
struct MatrixRows {
    View<Vec3> x, y, z;

    MatrixRows(View<Vec3> first, View<Vec3> second, View<Vec3> third) : x(first), y(second), z(third) {}
    MatrixRows(View<Mat3> matrix) : MatrixRows(matrix.row(0), matrix.row(1), matrix.row(2)) {}
};

struct CinvViews {
    View<Mat3> deformation; ///< F, with a positive determinant
    View<double> mu, lambda;
    MatrixRows inverse; ///< Gets C^-1.
    View<double> q;     ///< Gets lambda ln J - mu.
};

void compute_cinv(Executor& executor, Index count, const CinvViews& views);

} // namespace pl
