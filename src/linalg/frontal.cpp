#include "linalg/frontal.h"

#include "linalg/cpu/kernels.h"
#include "pliant/exec/cpu/threads.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <utility>

namespace pl::linalg {
namespace {

using Place = std::ptrdiff_t;

/// For each block of the matrix, its first row in the front of its row's node, or max_items if it is above the
/// diagonal there.
std::vector<Index> rows_in_fronts(const Dissection& order, const Lists& pattern) {
    std::vector<Index> rows(pattern.items.size(), max_items);
    for (Index node = 0; node < pattern.size(); ++node) {
        for (Index k = pattern.starts[node]; k < pattern.starts[node + 1]; ++k) {
            if (const Index rank = order.ranks[pattern.items[k]]; rank >= order.ranks[node]) {
                rows[k] = 3 * lower_bound(order.fronts[order.owners[node]].ranks.data(),
                                          static_cast<Index>(order.fronts[order.owners[node]].ranks.size()), rank);
            }
        }
    }
    return rows;
}

/// Sets the columns of the front's own nodes.
void assemble(const Dissection& order, const Front& front, const Lists& pattern, std::span<const Index> rows,
              std::span<const Mat3> blocks, const DenseFront& to) {
    for (Place own = 0; own < front.own; ++own) {
        const Index node = order.nodes[front.ranks[own]];
        for (Index k = pattern.starts[node]; k < pattern.starts[node + 1]; ++k) {
            for (int axis = 0; axis < 3 && rows[k] != max_items; ++axis) {
                std::copy_n(&blocks[k][axis].x, 3, to.panel + (3 * own + axis) * to.size + rows[k]);
            }
        }
    }
}

/// `border` is what the child's elimination has left.
void add_child(const Front& child, const std::vector<double>& border, const Front& front, const DenseFront& to) {
    std::vector<Place> rows;
    rows.reserve(child.ranks.size());
    for (auto found = front.ranks.begin(); const Index rank : std::span(child.ranks).subspan(child.own)) {
        found = std::find(found, front.ranks.end(), rank);
        rows.push_back(3 * (found - front.ranks.begin()));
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
    if (rows_.empty()) {
        rows_ = rows_in_fronts(order_, pattern);
    }
    std::vector<std::vector<double>> borders(order_.fronts.size());
    std::atomic<bool> is_definite = true;
    const auto work_on = [&](Index f) {
        const Front& front = order_.fronts[f];
        const Place size = 3 * std::ssize(front.ranks), own = 3 * Place{front.own};
        panels_[f].assign(size * own, 0);
        borders[f].resize((size - own) * (size - own));
        std::vector<double> pivots(own), room((size + DenseFront::spare_rows) * min(own, +DenseFront::depth));
        const DenseFront dense{size, own, panels_[f].data(), borders[f].data(), pivots.data(), room.data()};
        assemble(order_, front, pattern, rows_, blocks, dense);
        for (Place k = 0; k < own; ++k) {
            pivots[k] = 1e-14 * abs(dense.panel[k * size + k]);
        }
        for (const Index child : front.children) {
            add_child(order_.fronts[child], std::exchange(borders[child], {}), front, dense);
        }
        kernels_->eliminate(dense);
        if (!std::ranges::all_of(pivots, [](double pivot) { return pivot >= 0; })) {
            is_definite = false;
        }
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
    is_definite_ = is_definite;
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

/// Flags the fronts that eliminate these nodes, and their ancestors.
std::vector<std::uint8_t> FrontalFactor::fronts_above(std::span<const Index> nodes) const {
    std::vector<std::uint8_t> flags(order_.fronts.size());
    for (const Index node : nodes) {
        flags[order_.owners[node]] = 1;
    }
    for (std::size_t f = 0; f < flags.size(); ++f) {
        for (const Index child : order_.fronts[f].children) {
            flags[f] |= flags[child];
        }
    }
    return flags;
}

void FrontalFactor::solve_unit_vectors(std::span<const Index> loaded, std::span<const Index> wanted,
                                       AlignedNumbers& to) const {
    const std::size_t lanes = kernels_->lanes, per_node = 9 * lanes;
    const std::vector<std::uint8_t> forward = fronts_above(loaded), backward = fronts_above(wanted);
    to.resize(order_.nodes.size() * per_node);
    const auto visit = [&](const std::vector<std::uint8_t>& flags, std::size_t f, const auto& work) {
        if (const Front& front = order_.fronts[f]; flags[f] != 0 && front.own > 0) {
            work(ManyVectors{panels_[f].data(), front.ranks.data(), std::ssize(front.ranks), front.own, to.data()});
        }
    };
    for (std::size_t f = 0; f < panels_.size(); ++f) {
        visit(backward, f,
              [&](const ManyVectors& own) { std::fill_n(own.x + own.ranks[0] * per_node, own.own * per_node, 0.0); });
    }
    for (std::size_t lane = 0; lane < loaded.size(); ++lane) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            to[order_.ranks[loaded[lane]] * per_node + 4 * axis * lanes + lane] = 1;
        }
    }
    for (std::size_t f = 0; f < panels_.size(); ++f) {
        visit(forward, f, kernels_->forward_many);
    }
    for (std::size_t f = panels_.size(); f-- > 0;) {
        visit(backward, f, kernels_->backward_many);
    }
}

} // namespace pl::linalg
