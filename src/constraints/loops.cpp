#include "constraints/loops.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace pl::constraints {
namespace {

/// So many loops of a mechanism are searched together, since the work grows with the cube of their number.
constexpr std::size_t most_loops_together = 32;

/// The world comes after the bodies.
Index body_at(std::span<const JointSetup> joints, Index end, Index world) {
    return min(joints[end / 2].joint.sides[end % 2].body, world);
}

/// The rates of the locked coordinates of some joints that close loops, as the free coordinates of the tree move.
class LoopJacobian {
public:
    /// Adds the part of a joint of the tree, which moves one side of the closing joint.
    void add(const Joint& closing, Index loop, const Joint& moving, Index joint, double sign) {
        const rigid::Pose at_rest[2];
        const Coordinates coordinates = closing.coordinates(at_rest, 0);
        const Index freedoms = moving.type == JointType::ball ? 3 : moving.has_position() ? 1 : 0;
        for (Index k = 0; k < freedoms; ++k) {
            const Vec3 axis = moving.sides[0].axes[static_cast<int>(k)];
            const Vec3 spin = moving.type == JointType::slider ? Vec3{} : axis / moving.size;
            const Vec3 velocity = moving.type == JointType::slider
                                      ? axis
                                      : cross(spin, closing.sides[0].point - coordinates.arm - moving.sides[0].point);
            const std::size_t column = columns_.try_emplace(3 * joint + k, columns_.size()).first->second;
            for (int c = 0; c < coordinate_count; ++c) {
                const Wrench& gradient = coordinates.gradients[c][0];
                std::vector<double>& row = rows_[{loop, c}];
                row.resize(columns_.size());
                row[column] = closing.locks(c) ? sign * closing.lever(c) *
                                                     (dot(gradient.linear, velocity) + dot(gradient.angular, spin))
                                               : 0;
            }
        }
    }

    /// The loop and the coordinate of as many rows as its rank, by Gram-Schmidt with pivoting.
    std::vector<std::pair<Index, int>> take_independent_rows() {
        const auto product = [](const std::vector<double>& a, const std::vector<double>& b) {
            return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
        };
        for (auto& [key, row] : rows_) {
            row.resize(columns_.size());
        }
        std::vector<std::pair<Index, int>> found;
        while (!rows_.empty()) {
            const auto longest = rows_.extract(
                std::ranges::max_element(rows_, {}, [&](const auto& own) { return product(own.second, own.second); }));
            const std::vector<double>& pivot = longest.mapped();
            const double squared = product(pivot, pivot);
            if (squared < Joint::play * Joint::play) {
                break;
            }
            found.push_back(longest.key());
            for (auto& [key, row] : rows_) {
                const double share = product(row, pivot) / squared;
                std::ranges::transform(row, pivot, row.begin(), [&](double a, double b) { return a - share * b; });
            }
        }
        return found;
    }

private:
    std::map<Index, std::size_t> columns_;
    std::map<std::pair<Index, int>, std::vector<double>> rows_;
};

} // namespace

std::vector<Index> spanning_tree(std::span<const JointSetup> joints, Index body_count) {
    const Index world = body_count;
    std::vector<Index> bodies(2 * joints.size()), tree;
    std::ranges::generate(bodies, [&, end = Index{0}]() mutable { return body_at(joints, end++, world); });
    const Lists ends_of = Lists::group(world + 1, bodies, [](Index end) { return end; });
    std::vector<bool> reached(world + 1);
    for (Index n = 0; n <= world; ++n) {
        const Index root = (n + world) % (world + 1);
        std::vector<Index> queue(reached[root] ? 0 : 1, root);
        reached[root] = true;
        for (std::size_t next = 0; next < queue.size(); ++next) {
            for (const Index end : ends_of[queue[next]]) {
                if (const Index far = bodies[end ^ 1]; !reached[far]) {
                    tree.push_back(end);
                    reached[far] = true;
                    queue.push_back(far);
                }
            }
        }
    }
    return tree;
}

void find_redundant_constraints(std::span<JointSetup> joints, std::span<const Index> mechanisms) {
    const auto world = static_cast<Index>(mechanisms.size());
    std::vector<Index> inward(world + 1), depths(world + 1), loop_mechanisms;
    for (const JointSetup& own : joints) {
        loop_mechanisms.push_back(mechanisms[own.joint.sides[0].body]);
    }
    for (const Index end : spanning_tree(joints, world)) {
        const Index far = body_at(joints, end ^ 1, world);
        inward[far] = end;
        depths[far] = depths[body_at(joints, end, world)] + 1;
        loop_mechanisms[end / 2] = max_items;
    }
    const auto search = [&](std::span<const Index> loops) {
        LoopJacobian jacobian;
        for (const Index j : loops) {
            joints[j].joint.redundant = (1U << coordinate_count) - 1;
            Index bodies[2] = {body_at(joints, 2 * j, world), body_at(joints, 2 * j + 1, world)};
            while (bodies[0] != bodies[1]) {
                const int side = depths[bodies[0]] >= depths[bodies[1]] ? 0 : 1;
                const Index end = inward[bodies[side]];
                jacobian.add(joints[j].joint, j, joints[end / 2].joint, end / 2, side == 0 ? 1 : -1);
                bodies[side] = body_at(joints, end, world);
            }
        }
        for (const auto& [j, coordinate] : jacobian.take_independent_rows()) {
            joints[j].joint.redundant &= ~(1U << coordinate);
        }
    };
    const Lists loops_of = Lists::group(world + 1, loop_mechanisms, [](Index joint) { return joint; });
    for (Index m = 0; m < loops_of.size(); ++m) {
        for (std::size_t first = 0; first < loops_of[m].size(); first += most_loops_together) {
            search(loops_of[m].subspan(first, min(most_loops_together, loops_of[m].size() - first)));
        }
    }
}

} // namespace pl::constraints
