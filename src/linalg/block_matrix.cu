#include "linalg/block_matrix.h"

#include "linalg/row_products.cuh"

#include <algorithm>

namespace pl::linalg {

Lists product_pattern(const Lists& a, const Lists& b, Index columns) {
    Lists product;
    std::vector<Index> seen_in(columns, max_items);
    for (Index row = 0; row < a.size(); ++row) {
        for (const Index middle : a[row]) {
            for (const Index column : b[middle]) {
                if (std::exchange(seen_in[column], row) != row) {
                    product.items.push_back(column);
                }
            }
        }
        std::sort(product.items.begin() + product.starts.back(), product.items.end());
        product.close();
    }
    return product;
}

Lists transposed_pattern(const Lists& pattern, Index columns) {
    Index row = 0;
    return Lists::group(columns, pattern.items, [&](Index place) {
        while (pattern.starts[row + 1] <= place) {
            ++row;
        }
        return row;
    });
}

void multiply(const BlockMatrix& a, const BlockMatrix& b, BlockMatrix& to) {
    const BlockRows left = a.rows(), right = b.rows(), out = to.rows();
    for_each<Grain::heavy>(to.blocks().executor(), to.size(), [=] PL_KERNEL(Index row) {
        out.clear(row);
        for (Index k = left.starts[row]; k < left.starts[row + 1]; ++k) {
            const Mat3 factor = left.blocks[k];
            Index place = out.starts[row];
            for (Index m = right.starts[left.columns[k]]; m < right.starts[left.columns[k] + 1]; ++m) {
                while (out.columns[place] < right.columns[m]) {
                    ++place;
                }
                out.blocks[place] = out.blocks[place] + factor * right.blocks[m];
            }
        }
    });
}

void transpose(const BlockMatrix& a, BlockMatrix& to) {
    const BlockRows in = a.rows(), out = to.rows();
    for_each<Grain::heavy>(to.blocks().executor(), to.size(), [=] PL_KERNEL(Index row) {
        for (Index k = out.starts[row]; k < out.starts[row + 1]; ++k) {
            out.blocks[k] = transpose(in.at(out.columns[k], row));
        }
    });
}

void multiply(const BlockMatrix& a, const Vector& x, Vector& to) {
    run_products(to.executor(), {a.rows(), a.size(), x.data(), {CycleStep::Kind::store, to.data()}});
}

} // namespace pl::linalg
