#include "linalg/block_factor.h"

#include "base/disjoint_sets.h"
#include "linalg/block_inverse.h"
#include "pliant/exec/for_each.cuh"

#include <set>

namespace pl::linalg {
namespace {

struct FactorView {
    const Index *order, *places, *starts;
    BlockRows upper;
};

struct FactorisePart : FactorView {
    BlockRows matrix;

    PL_HD void operator()(Index part) const {
        for (Index i = starts[part]; i < starts[part + 1]; ++i) {
            upper.clear(i);
            for (Index k = matrix.starts[order[i]]; k < matrix.starts[order[i] + 1]; ++k) {
                if (const Index j = places[matrix.columns[k]]; j >= i) {
                    // Elimination may leave only rounding error of a pivot, which must not be magnified.
                    upper.at(i, j) = add_diagonal(matrix.blocks[k], j == i ? 1e-14 * norm(matrix.blocks[k]) : 0);
                }
            }
        }
        for (Index i = starts[part]; i < starts[part + 1]; ++i) {
            const Index first = upper.starts[i], end = upper.starts[i + 1];
            upper.blocks[first] = definite_inverse(upper.blocks[first]);
            for (Index k = first + 1; k < end; ++k) {
                const Mat3 factor = transpose(upper.blocks[k]) * upper.blocks[first];
                for (Index m = k; m < end; ++m) {
                    Mat3& block = upper.at(upper.columns[k], upper.columns[m]);
                    block = block - factor * upper.blocks[m];
                }
            }
        }
    }
};

struct SolvePart : FactorView {
    const Vec3* b;
    Vec3* x;

    PL_HD void operator()(Index part) const {
        for (Index i = starts[part]; i < starts[part + 1]; ++i) {
            x[order[i]] = b[order[i]];
        }
        for (Index i = starts[part]; i < starts[part + 1]; ++i) {
            const Vec3 own = upper.blocks[upper.starts[i]] * x[order[i]];
            for (Index k = upper.starts[i] + 1; k < upper.starts[i + 1]; ++k) {
                x[order[upper.columns[k]]] -= own * upper.blocks[k];
            }
        }
        for (Index i = starts[part + 1]; i-- > starts[part];) {
            Vec3 sum = x[order[i]];
            for (Index k = upper.starts[i] + 1; k < upper.starts[i + 1]; ++k) {
                sum -= upper.blocks[k] * x[order[upper.columns[k]]];
            }
            x[order[i]] = upper.blocks[upper.starts[i]] * sum;
        }
    }
};

} // namespace

/// By minimum degree, which fills in nothing for a tree.
struct BlockFactor::Elimination {
    explicit Elimination(const Lists& pattern) : places(pattern.size()) {
        std::vector<std::set<Index>> neighbours(pattern.size());
        DisjointSets parts(pattern.size());
        for (Index row = 0; row < pattern.size(); ++row) {
            for (const Index column : pattern[row]) {
                neighbours[row].insert(column);
                parts.join(row, column);
            }
        }
        const auto key = [&](Index row) {
            return std::array{parts.find(row), static_cast<Index>(neighbours[row].size()), row};
        };
        std::set<std::array<Index, 3>> waiting;
        for (Index row = 0; row < pattern.size(); ++row) {
            waiting.insert(key(row));
        }
        while (!waiting.empty()) {
            const auto [part, degree, row] = waiting.extract(waiting.begin()).value();
            if (order.empty() || parts.find(order.back()) != part) {
                starts.push_back(static_cast<Index>(order.size()));
            }
            places[row] = static_cast<Index>(order.size());
            order.push_back(row);
            for (const Index other : neighbours[row]) {
                if (other != row) {
                    waiting.erase(key(other));
                    neighbours[other].insert(neighbours[row].begin(), neighbours[row].end());
                    neighbours[other].erase(row);
                    waiting.insert(key(other));
                }
            }
        }
        starts.push_back(pattern.size());
        for (const Index row : order) {
            for (const Index other : neighbours[row]) {
                upper.items.push_back(places[other]);
            }
            std::sort(upper.items.begin() + upper.starts.back(), upper.items.end());
            upper.close();
        }
    }

    std::vector<Index> order, places, starts;
    Lists upper;
};

BlockFactor::BlockFactor(Executor& executor, const Lists& pattern) : BlockFactor(executor, Elimination(pattern)) {}

BlockFactor::BlockFactor(Executor& executor, Elimination elimination)
    : order_(executor, elimination.order), places_(executor, elimination.places), starts_(executor, elimination.starts),
      upper_(executor, std::move(elimination.upper)) {}

void BlockFactor::factorise(const BlockMatrix& matrix) {
    for_each<Grain::medium>(
        order_.executor(), static_cast<Index>(starts_.size() - 1),
        FactorisePart{{order_.data(), places_.data(), starts_.data(), upper_.rows()}, matrix.rows()});
}

void BlockFactor::solve(const Vec3* b, Vec3* x) const {
    for_each<Grain::medium>(order_.executor(), static_cast<Index>(starts_.size() - 1),
                            SolvePart{{order_.data(), places_.data(), starts_.data(), upper_.rows()}, b, x});
}

} // namespace pl::linalg
