#include "linalg/dissection.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace pl::linalg {
namespace {

constexpr std::size_t cliques_in_a_leaf = 12;

/// Until the dissection is finished, fronts list nodes in place of ranks.
class Bisector {
public:
    Bisector(const Lists& cliques, std::span<const Vec3> points, Dissection& made)
        : cliques_(&cliques), made_(&made), centers_(cliques.size()), valence_(points.size()), count_(points.size()),
          seen_(points.size()) {
        for (Index c = 0; c < cliques.size(); ++c) {
            for (const Index node : cliques[c]) {
                centers_[c] += points[node];
                ++valence_[node];
            }
        }
    }

    /// Returns the front of these cliques.
    Index dissect(std::span<Index> part) {
        Front front;
        if (part.size() > cliques_in_a_leaf) {
            const std::size_t cut = split(part);
            front.children = {dissect(part.first(cut)), dissect(part.subspan(cut))};
        }
        std::vector<Index> border;
        for (const Index node : count_nodes(part)) {
            if (std::exchange(count_[node], 0) < valence_[node]) {
                border.push_back(node);
            } else if (made_->ranks[node] == max_items) {
                made_->ranks[node] = static_cast<Index>(made_->nodes.size());
                made_->owners[node] = static_cast<Index>(made_->fronts.size());
                made_->nodes.push_back(node);
                front.ranks.push_back(node);
            }
        }
        front.own = static_cast<Index>(front.ranks.size());
        front.ranks.insert(front.ranks.end(), border.begin(), border.end());
        made_->fronts.push_back(std::move(front));
        return static_cast<Index>(made_->fronts.size() - 1);
    }

private:
    /// Lists the part's nodes. The caller must clear their counts.
    std::vector<Index> count_nodes(std::span<const Index> part) {
        std::vector<Index> nodes;
        for (const Index c : part) {
            std::ranges::copy_if((*cliques_)[c], std::back_inserter(nodes), [&](Index n) { return count_[n]++ == 0; });
        }
        return nodes;
    }

    void sort_along(int axis, std::span<Index> part) const {
        std::ranges::sort(part, {}, [&](Index c) { return std::pair{centers_[c][axis], c}; });
    }

    /// Sorts the part along the axis with the best cut: one that is balanced and has a small separator.
    std::size_t split(std::span<Index> part) {
        const std::vector<Index> nodes = count_nodes(part);
        std::tuple<double, int, std::size_t> best{HUGE_VAL, 0, 0};
        for (int axis = 0; axis < 3; ++axis) {
            sort_along(axis, part);
            int shared = 0;
            for (std::size_t before = 1, after = part.size() - 1; before <= 3 * after; ++before, --after) {
                for (const Index node : (*cliques_)[part[before - 1]]) {
                    shared += seen_[node] == 0 ? 1 : 0;
                    shared -= ++seen_[node] == count_[node] ? 1 : 0;
                }
                if (3 * before >= after) {
                    best = std::min(best, {(shared + 1) / static_cast<double>(before * after), axis, before});
                }
            }
            std::ranges::for_each(nodes, [&](Index node) { seen_[node] = 0; });
        }
        std::ranges::for_each(nodes, [&](Index node) { count_[node] = 0; });
        sort_along(std::get<int>(best), part);
        return std::get<std::size_t>(best);
    }

    const Lists* cliques_;
    Dissection* made_;
    std::vector<Vec3> centers_;
    std::vector<Index> valence_, count_, seen_; ///< A node's cliques: in all, in the part, and before the cut.
};

} // namespace

Dissection::Dissection(const Lists& cliques, std::span<const Vec3> points)
    : ranks(points.size(), max_items), owners(points.size()) {
    std::vector<Index> all(cliques.size());
    std::iota(all.begin(), all.end(), 0);
    Bisector(cliques, points, *this).dissect(all);
    for (Front& front : fronts) {
        std::ranges::transform(front.ranks, front.ranks.begin(), [&](Index node) { return ranks[node]; });
        std::ranges::sort(front.ranks);
        const double size = 3 * static_cast<double>(front.ranks.size()), own = 3.0 * front.own;
        flops += (std::pow(size, 3) - std::pow(size - own, 3)) / 3;
        entries += size * own;
    }
}

} // namespace pl::linalg
