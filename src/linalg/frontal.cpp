#include "linalg/frontal.h"

#include "pliant/exec/cpu/threads.h"

#include <Eigen/Core>

#include <algorithm>
#include <functional>
#include <utility>

namespace pl::linalg {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Place = Eigen::Index;

/// The first of a node's three rows in a front.
Place row_of(const Front& front, Index rank) {
    return 3 * (std::ranges::lower_bound(front.ranks, rank) - front.ranks.begin());
}

/// Sets the columns of the front's own nodes. Here and below, only the lower triangle counts.
void assemble(const Dissection& order, const Front& front, const Lists& pattern, std::span<const Mat3> blocks,
              MatrixXd& to) {
    for (Place own = 0; own < front.own; ++own) {
        const Index node = order.nodes[front.ranks[own]];
        for (Index k = pattern.starts[node]; k < pattern.starts[node + 1]; ++k) {
            if (const Index rank = order.ranks[pattern.items[k]]; rank >= front.ranks[own]) {
                to.block<3, 3>(row_of(front, rank), 3 * own) = Eigen::Matrix3d::Map(&blocks[k].x.x);
            }
        }
    }
}

/// `left` is the child's front after its elimination.
void add_child(const Front& child, const MatrixXd& left, const Front& front, MatrixXd& to) {
    std::vector<Place> rows;
    for (const Index rank : std::span(child.ranks).subspan(child.own)) {
        rows.push_back(row_of(front, rank));
    }
    const Place skipped = 3 * Place{child.own};
    for (Place column = 0; column < std::ssize(rows); ++column) {
        for (Place row = column; row < std::ssize(rows); ++row) {
            to.block<3, 3>(rows[row], rows[column]) += left.block<3, 3>(skipped + 3 * row, skipped + 3 * column);
        }
    }
}

/// Eliminates the first unknowns, whose diagonal in the whole matrix is `diagonal`. A pivot that is lost in rounding is
/// made small and positive.
void eliminate(MatrixXd& front, const VectorXd& diagonal) {
    constexpr Place widest = 48;
    const Place size = front.rows();
    for (Place first = 0; first < diagonal.size(); first += widest) {
        const Place width = min(widest, diagonal.size() - first), rest = size - first - width;
        VectorXd pivots(width);
        for (Place done = 0; done < width; ++done) {
            const Place k = first + done;
            const VectorXd weights = pivots.head(done).cwiseProduct(front.row(k).segment(first, done).transpose());
            auto column = front.col(k).tail(size - k);
            column.noalias() -= front.block(k, first, size - k, done) * weights;
            const double least = 1e-14 * abs(diagonal[k]);
            pivots[done] = abs(column[0]) > least ? column[0] : least;
            const double inverse = pivots[done] != 0 ? 1 / pivots[done] : 0;
            column *= inverse;
            column[0] = abs(inverse);
        }
        if (rest == 0) { // Eigen's triangular product takes the address of an empty matrix's first entry.
            return;
        }
        const auto panel = front.block(first + width, first, rest, width);
        const MatrixXd scaled = panel * pivots.asDiagonal();
        front.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>() -= panel * scaled.transpose();
    }
}

} // namespace

void FrontalFactor::factorise(const Lists& pattern, std::span<const Mat3> blocks, Executor& host) {
    std::vector<MatrixXd> matrices(order_.fronts.size());
    const auto work_on = [&](Index f) {
        const Front& front = order_.fronts[f];
        const Place size = 3 * std::ssize(front.ranks), own = 3 * Place{front.own};
        MatrixXd& matrix = matrices[f] = MatrixXd::Zero(size, size);
        assemble(order_, front, pattern, blocks, matrix);
        const VectorXd diagonal = matrix.diagonal().head(own);
        for (const Index child : front.children) {
            add_child(order_.fronts[child], std::exchange(matrices[child], {}), front, matrix);
        }
        eliminate(matrix, diagonal);
        panels_[f].assign(matrix.data(), matrix.data() + size * own);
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
    const auto visit = [&](std::size_t f, bool forward) {
        const Front& front = order_.fronts[f];
        if (front.own == 0) {
            return;
        }
        local.resize(front.ranks.size());
        std::ranges::transform(front.ranks, local.begin(), [&](Index rank) { return x[order_.nodes[rank]]; });
        const Place size = 3 * std::ssize(local), own = 3 * Place{front.own};
        const auto panel = MatrixXd::Map(panels_[f].data(), size, own);
        auto y = VectorXd::Map(&local[0].x, size);
        for (Place step = 0; step < own; ++step) {
            const Place k = forward ? step : own - 1 - step, below = size - k - 1;
            if (forward) {
                y.tail(below) -= double{y[k]} * panel.col(k).tail(below);
            } else {
                y[k] = panel(k, k) * y[k] - panel.col(k).tail(below).dot(y.tail(below));
            }
        }
        for (std::size_t i = 0; i < local.size(); ++i) {
            x[order_.nodes[front.ranks[i]]] = local[i];
        }
    };
    for (std::size_t f = 0; f < panels_.size(); ++f) {
        visit(f, true);
    }
    for (std::size_t f = panels_.size(); f-- > 0;) {
        visit(f, false);
    }
}

} // namespace pl::linalg
