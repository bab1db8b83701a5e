// The dense work on one front of a sparse factor, which is compiled once for each instruction set.
#pragma once

#include "exec/cpu/instruction_sets.h"

#include <cstddef>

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

struct CpuKernels {
    /// Leaves L in the panel, with 1 / |D| on its diagonal, and the Schur complement in the border.
    void (*eliminate)(const DenseFront& front);
    // The two halves of a solve, on the front's unknowns.
    void (*forward)(const double* panel, std::ptrdiff_t size, std::ptrdiff_t own, double* x);
    void (*backward)(const double* panel, std::ptrdiff_t size, std::ptrdiff_t own, double* x);
};

} // namespace pl::linalg

PL_DECLARE_FOR_EACH_INSTRUCTION_SET(pl::linalg::CpuKernels, linalg_kernels)
