// The dense work on one front of a sparse factor, which is compiled once for each instruction set.
#pragma once

#include "exec/cpu/instruction_sets.h"

#include <cstddef>
#include <cstdint>

namespace pl::linalg {

/// A symmetric matrix by columns, of which only the lower triangle counts.
struct DenseFront {
    /// `room` needs this many numbers for each row, and for a few more rows.
    static constexpr std::ptrdiff_t depth = 96, spare_rows = 8;

    std::ptrdiff_t size, own; ///< Its unknowns, and how many of the first are eliminated.
    double* panel;            ///< Their columns, with all the rows.
    double* border;           ///< The square of the other unknowns.
    /// Before the elimination, the least pivot of each: one that is lost in rounding is made this. After it, the
    /// pivots.
    double* pivots;
    double* room;
};

/// A front's part of a solve for 3 * CpuKernels::lanes right-hand sides at once.
struct ManyVectors {
    const double* panel;
    const std::uint32_t* ranks;
    std::ptrdiff_t nodes, own;
    double* x; ///< Indexed by rank, by axis, and then by right-hand side.
};

struct CpuKernels {
    std::size_t lanes;
    /// Leaves L in the panel, with 1 / |D| on its diagonal, and the Schur complement in the border.
    void (*eliminate)(const DenseFront& front);
    // The two halves of a solve, on the front's unknowns.
    void (*forward)(const double* panel, std::ptrdiff_t size, std::ptrdiff_t own, double* x);
    void (*backward)(const double* panel, std::ptrdiff_t size, std::ptrdiff_t own, double* x);
    void (*forward_many)(const ManyVectors& front);
    void (*backward_many)(const ManyVectors& front);
    /// Adds a combination of three columns, which are `stride` apart. `size` is a multiple of the lanes.
    void (*add_three_columns)(const double* columns, std::size_t stride, std::size_t size, const double* factors,
                              double* to);
};

} // namespace pl::linalg

PL_DECLARE_FOR_EACH_INSTRUCTION_SET(pl::linalg::CpuKernels, linalg_kernels)
