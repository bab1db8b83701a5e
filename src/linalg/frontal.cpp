#include "linalg/frontal.h"

#include "linalg/cpu/kernels.h"
#include "pliant/exec/cpu/threads.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace pl::linalg {
namespace {

using Place = std::ptrdiff_t;

/// The first of a node's three rows in a front.
Place row_of(const Front& front, Index rank) {
    return 3 * (std::ranges::lower_bound(front.ranks, rank) - front.ranks.begin());
}

/// Sets the columns of the front's own nodes.
void assemble(const Dissection& order, const Front& front, const Lists& pattern, std::span<const Mat3> blocks,
              const DenseFront& to) {
    for (Place own = 0; own < front.own; ++own) {
        const Index node = order.nodes[front.ranks[own]];
        for (Index k = pattern.starts[node]; k < pattern.starts[node + 1]; ++k) {
            if (const Index rank = order.ranks[pattern.items[k]]; rank >= front.ranks[own]) {
                double* corner = to.panel + 3 * own * to.size + row_of(front, rank);
                for (int axis = 0; axis < 3; ++axis) {
                    std::copy_n(&blocks[k][axis].x, 3, corner + axis * to.size);
                }
            }
        }
    }
}

/// `border` is what the child's elimination has left.
void add_child(const Front& child, const std::vector<double>& border, const Front& front, const DenseFront& to) {
    std::vector<Place> rows;
    for (const Index rank : std::span(child.ranks).subspan(child.own)) {
        rows.push_back(row_of(front, rank));
    }
    const Place count = std::ssize(rows);
    for (Place column = 0; column < 3 * count; ++column) {
        const Place own = rows[column / 3] + column % 3, skipped = own < to.own ? 0 : to.own;
        const double* from = border.data() + column * 3 * count;
        double* sums = (own < to.own ? to.panel : to.border) + (own - skipped) * (to.size - skipped);
        for (Place row = column / 3; row < count; ++row) {
            const Vec3 part{from[3 * row], from[3 * row + 1], from[3 * row + 2]};
            double* sum = sums + (rows[row] - skipped);
            sum[0] += part.x;
            sum[1] += part.y;
            sum[2] += part.z;
        }
    }
}

} // namespace

void FrontalFactor::factorise(const Lists& pattern, std::span<const Mat3> blocks, Executor& host) {
    kernels_ = &linalg_kernels_for(host.device().instruction_set);
    std::vector<std::vector<double>> borders(order_.fronts.size());
    const auto work_on = [&](Index f) {
        const Front& front = order_.fronts[f];
        const Place size = 3 * std::ssize(front.ranks), own = 3 * Place{front.own};
        panels_[f].assign(size * own, 0);
        borders[f].resize((size - own) * (size - own));
        std::vector<double> pivots(own), room((size + DenseFront::spare_rows) * min(own, +DenseFront::depth));
        const DenseFront dense{size, own, panels_[f].data(), borders[f].data(), pivots.data(), room.data()};
        assemble(order_, front, pattern, blocks, dense);
        for (Place k = 0; k < own; ++k) {
            pivots[k] = 1e-14 * abs(dense.panel[k * size + k]);
        }
        for (const Index child : front.children) {
            add_child(order_.fronts[child], std::exchange(borders[child], {}), front, dense);
        }
        kernels_->eliminate(dense);
    };
    // Depth first, so that few fronts are alive at once.
    const std::function<void(Index)> descend = [&](Index f) {
        const std::vector<Index>& children = order_.fronts[f].children;
        parallel_ranges(host, static_cast<Index>(children.size()), 1, [&](Index begin, Index end) {
            std::for_each(children.begin() + begin, children.begin() + end, std::cref(descend));
        });
        work_on(f);
    };
    descend(static_cast<Index>(order_.fronts.size() - 1));
}

void FrontalFactor::solve(std::span<Vec3> x) const {
    std::vector<Vec3> local;
    const auto visit = [&](std::size_t f, auto substitute) {
        const Front& front = order_.fronts[f];
        if (front.own == 0) {
            return;
        }
        local.resize(front.ranks.size());
        std::ranges::transform(front.ranks, local.begin(), [&](Index rank) { return x[order_.nodes[rank]]; });
        substitute(panels_[f].data(), 3 * std::ssize(local), 3 * Place{front.own}, &local[0].x);
        for (std::size_t i = 0; i < local.size(); ++i) {
            x[order_.nodes[front.ranks[i]]] = local[i];
        }
    };
    for (std::size_t f = 0; f < panels_.size(); ++f) {
        visit(f, kernels_->forward);
    }
    for (std::size_t f = panels_.size(); f-- > 0;) {
        visit(f, kernels_->backward);
    }
}

} // namespace pl::linalg
