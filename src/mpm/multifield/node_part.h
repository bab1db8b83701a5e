#pragma once

#include "mpm/step_context.h"

namespace pl::mpm {

/// The copies of one node of a field that move together: all of them, or those on one side of a split.
class NodePart {
public:
    PL_HD NodePart(const StepContext& context, const SharedBlock& shared, int n, NodeSplit split = {},
                   bool second = false)
        : context_(&context), shared_(&shared), n_(n), sides_(sides_in(split, second)) {}

    PL_HD const SharedBlock& shared() const { return *shared_; }

    /// The mean of what its copies have in `nodes`, which has the layout of the grid's; and their mass.
    PL_HD Node mean(const Node* nodes, float& mass) const {
        Node sum;
        mass = 0;
        for_each_copy({}, [&](std::size_t at) {
            sum = sum + context_->grid.nodes[at].w * nodes[at];
            mass += context_->grid.nodes[at].w;
        });
        return (mass > 0 ? 1 / mass : 0) * sum;
    }

    /// Its velocity and mass.
    PL_HD Node total() const {
        float mass = 0;
        const Vec3f velocity = mean(context_->grid.nodes, mass).xyz;
        return {velocity, mass};
    }

    PL_HD void add_velocity(const Vec3f& change) const {
        for_each_copy({}, [&](std::size_t at) { context_->grid.nodes[at].xyz += change; });
    }

    /// That of the same sides at a node nearby.
    PL_HD float mass_at(const Cell& step) const {
        float mass = 0;
        for_each_copy(step, [&](std::size_t at) { mass += context_->grid.nodes[at].w; });
        return mass;
    }

    /// Calls visit(place among the grid's nodes) for each copy of a node nearby.
    template <class Visit>
    PL_HD void for_each_copy(const Cell& step, const Visit& visit) const {
        const Cell node = block_offset(n_) + step;
        const auto [first, end] = shared_->around[13 + 9 * (node.x >> 2) + 3 * (node.y >> 2) + (node.z >> 2)];
        for (Index block = first; block < end; ++block) {
            if ((sides_ >> context_->multi_field.sides[block].number() & 1) != 0) {
                visit(std::size_t{block} * block_nodes + block_index(node));
            }
        }
    }

private:
    /// A bit for each side's number.
    PL_HD static std::uint32_t sides_in(NodeSplit split, bool second) {
        if (split.first.code == 0) {
            return UINT32_MAX;
        }
        const Vec3f axis = split.first.direction() - split.second.direction();
        std::uint32_t behind = 0;
        PL_UNROLL
        for (std::uint8_t high = 0; high < 3; ++high) {
            PL_UNROLL
            for (std::uint8_t low = 0; low < 9; ++low) {
                const Side side{static_cast<std::uint8_t>(9 * high + low)};
                behind |= dot(side.step(), axis) < -1e-3F ? 1U << side.code : 0;
            }
        }
        return second ? behind : ~behind;
    }

    const StepContext* context_;
    const SharedBlock* shared_;
    int n_;
    std::uint32_t sides_;
};

} // namespace pl::mpm
