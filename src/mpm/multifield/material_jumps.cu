#include "mpm/multifield/material_jumps.h"

#include "mpm/grid/each_in_bins.cuh"

namespace pl::mpm {
namespace {

/// Offers one particle of each cell to the nodes that the cell's particles may reach before the next sort.
struct OfferParticle {
    StepContext context;
    Word* nearest; ///< For each node of the grid: how near its particle is, and then that particle. Or 0.

    PL_HD void operator()(Index b, Index i) const {
        const Bin& bin = context.grid.bins[b];
        const Vec3f place = context.particles.place_in_tile(i, bin.origin);
        const Cell cell = cell_of(place);
        if (i > bin.begin && cell == cell_of(context.particles.place_in_tile(i - 1, bin.origin))) {
            return;
        }
        for (int row = 0; row < 25; ++row) {
            for (Cell node = cell + Cell{row / 5, row % 5, 0}; node.z < cell.z + 5; ++node.z) {
                const Vec3f away = cast<float>(node) - place;
                if (const float nearness = 8 - dot(away, away); nearness > 0) {
                    atomic_raise(nearest + GridView::node_index(bin.blocks, node),
                                 Word{static_cast<Index>(1024 * nearness) + 1} << 32 | i);
                }
            }
        }
    }

    PL_HD static Cell cell_of(const Vec3f& place) {
        return min(max(cast<std::int32_t>(place - splat(1.5F)), splat(0)), splat(block_side - 1));
    }
};

/// Where a node was at rest, by one particle.
struct RestPoint {
    /// Two must be twice this far apart, since the material at the root of a crease would slip for good if it were
    /// parted.
    static constexpr float least_error = 1.5F;

    Vec3 place;
    float error;

    PL_HD RestPoint(const Particles& particles, Index i, const Cell& node) {
        const Vec3f lever = inverse(particles.deformation(i)) * -particles.place_in_tile(i, node);
        place = particles.start(i) + cast<double>(lever);
        // A metal keeps no record of the directions in which it has flowed.
        error = least_error + length(lever) * (0.3F + expm1(min(particles.plastic_strain.load(i), 5.0F)));
    }
};

struct FindJump {
    StepContext context;
    const Word* nearest;
    SideSet* beyond_jump;

    PL_HD void operator()(Index item) const {
        const auto [first, end] = context.multi_field.blocks[item / block_nodes].around[13];
        const BlockSide* sides = context.multi_field.sides;
        const auto n = static_cast<int>(item % block_nodes);
        const auto offer = [&](Index block) { return nearest[std::size_t{block} * block_nodes + n]; };
        Index best = first;
        int count = 0;
        for (Index block = first; block < end; ++block) {
            best = offer(block) > offer(best) ? block : best;
            count += offer(block) != 0 ? 1 : 0;
        }
        beyond_jump[item] = 0;
        if (count < 2) {
            return;
        }
        const Cell node = context.grid.block_origin(first) + block_offset(n);
        const RestPoint own(context.particles, static_cast<Index>(offer(best)), node);
        SideSet seen = 0, beyond = 0;
        Vec3f axis;
        for (Index block = first; block < end; ++block) {
            bool is_nearest = offer(block) != 0; // Of the copies that a SideSet cannot tell apart.
            for (Index rival = first; rival < end && is_nearest; ++rival) {
                is_nearest = offer(rival) <= offer(block) || sides[rival].side.number() != sides[block].side.number();
            }
            if (is_nearest) {
                const RestPoint other(context.particles, static_cast<Index>(offer(block)), node);
                const bool is_beyond = length(other.place - own.place) > own.error + other.error;
                seen |= SideSet{1} << sides[block].side.number();
                beyond |= is_beyond ? SideSet{1} << sides[block].side.number() : 0;
                axis += (is_beyond ? -1.0F : 1.0F) * sides[block].direction;
            }
        }
        // Other sides count only in the shape of the surfaces around the node.
        beyond_jump[item] = beyond != 0 ? beyond | (Side::against(axis, 2e-4F) & ~seen) : 0;
    }
};

} // namespace

void find_material_jumps(const StepContext& context, SideSet* beyond_jump, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const std::size_t nodes = std::size_t{context.grid.block_count} * block_nodes;
    const auto nearest = scratch.borrow<Word>(nodes);
    executor.zero(nearest.data(), nodes * sizeof(Word));
    const auto may_meet_itself = [=] PL_KERNEL(Index b) {
        const Bin& bin = context.grid.bins[b];
        bool has_copies = false;
        for (const Index block : bin.blocks) {
            has_copies = has_copies || context.multi_field.has_copies(block);
        }
        return has_copies && context.bodies[bin.body].meets_itself;
    };
    for_each_in_bins(executor, context.grid, may_meet_itself, OfferParticle{context, nearest.data()});
    for_each<Grain::medium>(executor, context.multi_field.count * block_nodes,
                            FindJump{context, nearest.data(), beyond_jump});
}

} // namespace pl::mpm
