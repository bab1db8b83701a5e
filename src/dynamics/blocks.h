// The parts of the terms' tangents that subsystems put into their preconditioners.
#pragma once

#include "linalg/block_matrix.h"

namespace pl::dynamics {

/// The derivative of a displacement with respect to the six unknowns of a frame: its translation and its rotation.
struct Jacobian {
    Mat3 linear, angular;

    PL_HD friend Jacobian operator+(const Jacobian& a, const Jacobian& b) {
        return {a.linear + b.linear, a.angular + b.angular};
    }
    PL_HD friend Jacobian operator*(const Mat3& m, const Jacobian& a) { return {m * a.linear, m * a.angular}; }
    PL_HD friend Jacobian operator*(double s, const Jacobian& a) { return {s * a.linear, s * a.angular}; }
};

/// A point that has no unknowns of its own, and moves with those of a frame.
struct CarriedPoint {
    Index frame;
    double linear; ///< 1 for a position, and 0 for a rotation.
    Mat3 angular;

    PL_HD Jacobian jacobian() const { return {Mat3::diagonal(linear), angular}; }
};

/// One thread at a time may add to the blocks of a point, or to the rows of a frame.
struct Blocks {
    Mat3* diagonal = nullptr; ///< For each point that is not carried.
    Index first_carried = 0, carried_count = 0;
    const CarriedPoint* carried = nullptr;
    linalg::BlockRows frames{}; ///< Two rows for each frame.

    PL_HD bool is_carried(Index point) const { return point - first_carried < carried_count; }
    PL_HD const CarriedPoint& of(Index point) const { return carried[point - first_carried]; }

    /// Adds rows^T columns between two frames, which must be in the pattern.
    PL_HD void add(Index frame, Index other, const Jacobian& rows, const Jacobian& columns) const {
        for (Index k = 0; k < 4; ++k) {
            Mat3& block = frames.at(2 * frame + k / 2, 2 * other + k % 2);
            block =
                block + transpose(k < 2 ? rows.linear : rows.angular) * (k % 2 == 0 ? columns.linear : columns.angular);
        }
    }
};

} // namespace pl::dynamics
