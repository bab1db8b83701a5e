#pragma once

#include "mpm/step_context.h"

namespace pl::mpm {

/// The copies of one node of a field that move together: all of them, or those of some sides.
class NodePart {
public:
    PL_HD NodePart(const StepContext& context, const SharedBlock& shared, int n, SideSet sides = ~SideSet{0})
        : context_(&context), shared_(&shared), n_(n), sides_(sides) {}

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

    /// Those at the nodes up to two away, on each axis.
    struct MassesAround {
        float sheets[5][2 * block_side][2 * block_side] = {}; ///< Each spans two blocks by two.
        Cell middle;

        PL_HD float at(int x, int y, int z) const { return sheets[x + 2][middle.y + y][middle.z + z]; }
    };

    PL_HD MassesAround masses_around() const {
        const Cell node = block_offset(n_), low = node - splat(2), high = node + splat(2);
        const Cell corner{low.x & ~3, low.y & ~3, low.z & ~3};
        MassesAround masses{.middle = node - corner};
        for (int octant = 0; octant < 8; ++octant) {
            const Cell first = corner + octant_offset(octant);
            for_each_block(first, [&](Index block) {
                const Node* nodes = context_->grid.nodes + std::size_t{block} * block_nodes;
                for (int x = max(first.x, low.x); x <= min(first.x + block_side - 1, high.x); ++x) {
                    PL_UNROLL
                    for (int k = 0; k < block_side * block_side; ++k) {
                        const Cell at = octant_offset(octant) + block_offset(k);
                        masses.sheets[x - low.x][at.y][at.z] += nodes[block_index({x, 0, 0}) + k].w;
                    }
                }
            });
        }
        return masses;
    }

    /// Calls visit(place among the grid's nodes) for each copy of a node nearby.
    template <class Visit>
    PL_HD void for_each_copy(const Cell& step, const Visit& visit) const {
        const Cell node = block_offset(n_) + step;
        for_each_block(node, [&](Index block) { visit(std::size_t{block} * block_nodes + block_index(node)); });
    }

private:
    /// The node is counted from the first of its own block.
    template <class Visit>
    PL_HD void for_each_block(const Cell& node, const Visit& visit) const {
        const auto [first, end] = shared_->around[13 + 9 * (node.x >> 2) + 3 * (node.y >> 2) + (node.z >> 2)];
        for (Index block = first; block < end; ++block) {
            if (context_->multi_field.sides[block].side.is_in(sides_)) {
                visit(block);
            }
        }
    }

    const StepContext* context_;
    const SharedBlock* shared_;
    int n_;
    SideSet sides_;
};

} // namespace pl::mpm
