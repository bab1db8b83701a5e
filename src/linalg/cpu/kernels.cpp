#include "linalg/cpu/kernels.h"

#include "math/double_lanes.h"

namespace pl {
inline namespace PLIANT_ISA {
namespace {

using linalg::DenseFront;
using Place = std::ptrdiff_t;
using Real = DoubleLanes::Real;

// A tile of the product stays in the registers, of which AVX-512 has twice as many.
constexpr Place width = DoubleLanes::width, tile_vectors = 3, tile_rows = tile_vectors * width;
constexpr Place tile_columns = width == 8 ? 8 : 4;
static_assert(tile_columns <= DenseFront::spare_rows);

/// to -= a b^T, for one tile. `a` and `b` are packed column by column.
void subtract_tile(const double* a, const double* b, Place depth, double* to, Place stride) {
    Real sums[tile_columns][tile_vectors];
    PL_UNROLL
    for (auto& column : sums) {
        PL_UNROLL
        for (Real& sum : column) {
            sum = Real(0.0);
        }
    }
    for (Place k = 0; k < depth; ++k, a += tile_rows, b += tile_columns) {
        PL_UNROLL
        for (Place column = 0; column < tile_columns; ++column) {
            PL_UNROLL
            for (Place v = 0; v < tile_vectors; ++v) {
                sums[column][v] += DoubleLanes::load(a + v * width) * Real(b[column]);
            }
        }
    }
    PL_UNROLL
    for (Place column = 0; column < tile_columns; ++column) {
        PL_UNROLL
        for (Place v = 0; v < tile_vectors; ++v) {
            double* place = to + column * stride + v * width;
            DoubleLanes::store(place, DoubleLanes::load(place) - sums[column][v]);
        }
    }
}

/// Copies `rows` of each column, times its factor, and fills up to `Rows` with zeros.
template <Place Rows>
void pack(const double* from, Place stride, Place rows, Place depth, const double* factors, double* __restrict to) {
    for (Place k = 0; k < depth; ++k, from += stride, to += Rows) {
        const double factor = factors != nullptr ? factors[k] : 1;
        if (rows >= Rows) {
            for (Place row = 0; row < Rows; ++row) {
                to[row] = factor * from[row];
            }
        } else {
            for (Place row = 0; row < Rows; ++row) {
                to[row] = row < rows ? factor * from[row] : 0;
            }
        }
    }
}

/// Subtracts L D L^T of the eliminated columns from `first` up to `end` from the next `columns`. Their first diagonal
/// entry is at `to`.
void update_columns(const DenseFront& front, Place first, Place end, Place columns, double* to, Place stride) {
    const Place rows = front.size - end;
    for (; first < end; first += DenseFront::depth) {
        const Place depth = min(end - first, +DenseFront::depth);
        const double* from = front.panel + first * front.size + end;
        for (Place column = 0; column < columns; column += tile_columns) {
            pack<tile_columns>(from + column, front.size, columns - column, depth, front.pivots + first,
                               front.room + column * depth);
        }
        for (Place row = 0; row < rows; row += tile_rows) {
            alignas(64) double a[tile_rows * DenseFront::depth];
            pack<tile_rows>(from + row, front.size, rows - row, depth, nullptr, a);
            for (Place column = 0; column < min(columns, row + tile_rows); column += tile_columns) {
                double* tile = to + column * stride + row;
                if (row + tile_rows <= rows && column + tile_columns <= columns) {
                    subtract_tile(a, front.room + column * depth, depth, tile, stride);
                    continue;
                }
                double whole[tile_columns * tile_rows]{};
                subtract_tile(a, front.room + column * depth, depth, whole, tile_rows);
                for (Place c = 0; c < min(columns - column, +tile_columns); ++c) {
                    for (Place r = 0; r < min(rows - row, +tile_rows); ++r) {
                        tile[c * stride + r] += whole[c * tile_rows + r];
                    }
                }
            }
        }
    }
}

/// y -= factor x, from `first` up to `end`. The lanes end at `end`, so that each call reads y as the last wrote it.
PL_HD void subtract_multiple(double factor, const double* x, Place first, Place end, double* y) {
    for (; (end - first) % width != 0; ++first) {
        y[first] -= factor * x[first];
    }
    for (; first < end; first += width) {
        DoubleLanes::store(y + first, DoubleLanes::load(y + first) - Real(factor) * DoubleLanes::load(x + first));
    }
}

/// By halves, so that nearly all the work is in products of matrices.
void eliminate_columns(const DenseFront& front, Place first, Place end) {
    const Place size = front.size;
    if (end - first > tile_columns) {
        const Place middle = first + ((end - first) / 2 + tile_columns - 1) / tile_columns * tile_columns;
        eliminate_columns(front, first, middle);
        update_columns(front, first, middle, end - middle, front.panel + middle * size + middle, size);
        eliminate_columns(front, middle, end);
        return;
    }
    for (Place k = first; k < end; ++k) {
        double* column = front.panel + k * size;
        for (Place done = first; done < k; ++done) {
            const double* earlier = front.panel + done * size;
            subtract_multiple(front.pivots[done] * earlier[k], earlier, k, size, column);
        }
        front.pivots[k] = abs(column[k]) > front.pivots[k] ? column[k] : front.pivots[k];
        const double inverse = front.pivots[k] != 0 ? 1 / front.pivots[k] : 0;
        for (Place row = k + 1; row < size; ++row) {
            column[row] *= inverse;
        }
        column[k] = abs(inverse);
    }
}

void eliminate(const DenseFront& front) {
    eliminate_columns(front, 0, front.own);
    update_columns(front, 0, front.own, front.size - front.own, front.border, front.size - front.own);
}

void forward(const double* panel, Place size, Place own, double* x) {
    for (Place k = 0; k < own; ++k) {
        subtract_multiple(x[k], panel + k * size, k + 1, size, x);
    }
}

void backward(const double* panel, Place size, Place own, double* x) {
    for (Place k = own - 1; k >= 0; --k) {
        const double* column = panel + k * size;
        Place row = size;
        Real sums(0.0);
        for (; row - width > k; row -= width) {
            sums += DoubleLanes::load(column + row - width) * DoubleLanes::load(x + row - width);
        }
        double lanes[width], sum = column[k] * x[k];
        DoubleLanes::store(lanes, sums);
        for (const double lane : lanes) {
            sum -= lane;
        }
        while (--row > k) {
            sum -= column[row] * x[row];
        }
        x[k] = sum;
    }
}

/// A node's three unknowns, for all the right-hand sides. They stay in the registers.
struct NodeRows {
    static constexpr Place row_size = 3 * width, size = 3 * row_size;

    Real rows[3][3];

    PL_HD explicit NodeRows(const double* from) {
        PL_UNROLL
        for (Place k = 0; k < 9; ++k) {
            rows[k / 3][k % 3] = DoubleLanes::load(from + k * width);
        }
    }

    PL_HD void store(double* to) const {
        PL_UNROLL
        for (Place k = 0; k < 9; ++k) {
            DoubleLanes::store(to + k * width, rows[k / 3][k % 3]);
        }
    }

    /// Subtracts a multiple of another unknown from each. The factors are `stride` apart.
    PL_HD void subtract(const double* factors, Place stride, const double* other) {
        PL_UNROLL
        for (Place k = 0; k < 9; ++k) {
            rows[k / 3][k % 3] -= Real(factors[k / 3 * stride]) * DoubleLanes::load(other + k % 3 * width);
        }
    }

    PL_HD void subtract_own(Place row, double factor, Place other) {
        PL_UNROLL
        for (Place v = 0; v < 3; ++v) {
            rows[row][v] -= Real(factor) * rows[other][v];
        }
    }
};

void forward_many(const linalg::ManyVectors& front) {
    const Place size = 3 * front.nodes;
    const double* eliminated = front.x + front.ranks[0] * NodeRows::size;
    for (Place node = 0; node < front.nodes; ++node) {
        double* place = front.x + front.ranks[node] * NodeRows::size;
        const double* factors = front.panel + 3 * node;
        NodeRows own(place);
        for (Place k = 0; k < 3 * min(node, front.own); ++k, factors += size) {
            own.subtract(factors, 1, eliminated + k * NodeRows::row_size);
        }
        if (node < front.own) {
            own.subtract_own(1, factors[1], 0);
            own.subtract_own(2, factors[2], 0);
            own.subtract_own(2, factors[size + 2], 1);
        }
        own.store(place);
    }
}

void backward_many(const linalg::ManyVectors& front) {
    const Place size = 3 * front.nodes;
    for (Place node = front.own - 1; node >= 0; --node) {
        double* place = front.x + front.ranks[node] * NodeRows::size;
        const double *columns = front.panel + 3 * node * size, *diagonal = columns + 3 * node;
        NodeRows own(place);
        PL_UNROLL
        for (Place k = 0; k < 9; ++k) {
            own.rows[k / 3][k % 3] *= Real(diagonal[k / 3 * (size + 1)]);
        }
        for (Place later = front.nodes - 1; later > node; --later) {
            const double* other = front.x + front.ranks[later] * NodeRows::size;
            PL_UNROLL
            for (Place axis = 0; axis < 3; ++axis) {
                own.subtract(columns + 3 * later + axis, size, other + axis * NodeRows::row_size);
            }
        }
        own.subtract_own(1, diagonal[size + 2], 2);
        own.subtract_own(0, diagonal[2], 2);
        own.subtract_own(0, diagonal[1], 1);
        own.store(place);
    }
}

void add_three_columns(const double* columns, std::size_t stride, std::size_t size, const double* factors, double* to) {
    const Real x(factors[0]), y(factors[1]), z(factors[2]);
    for (std::size_t row = 0; row < size; row += width) {
        const double* from = columns + row;
        DoubleLanes::store(to + row, DoubleLanes::load(to + row) + x * DoubleLanes::load(from) +
                                         y * DoubleLanes::load(from + stride) +
                                         z * DoubleLanes::load(from + 2 * stride));
    }
}

} // namespace

constexpr linalg::CpuKernels linalg_kernels{width,        eliminate,     forward,          backward,
                                            forward_many, backward_many, add_three_columns};

} // namespace PLIANT_ISA
} // namespace pl
