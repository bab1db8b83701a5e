#include "mpm/near_walls.h"

#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

PL_HD bool is_near(const Wall& wall, const Bin& bin, const WallsView& view) {
    // From the centre of a tile to its furthest particle, then that one's last step, and a sticky wall's reach.
    double reach = 1.733 * tile_reach + 1.8;
    Vec3 center = cast<double>(bin.origin) + splat(double{tile_center});
    if (!wall.sink && view.colliders[wall.owner].moves) {
        center = view.colliders[wall.owner].at_rest(center);
        reach += Clock::wall_margin;
    }
    if (wall.is_skin() && wall.body != bin.body) {
        return false;
    }
    reach += wall.is_skin() ? double{Clock::wall_margin} : 0;
    center = view.cell_size * center;
    reach *= view.cell_size;
    if (length(center - wall.center) > wall.radius + reach) {
        return false;
    }
    return wall.solid.has_holes ? wall.solid.tree.nearest(center, reach).facet != max_items
                                : wall.trust * wall.solid.distance(center, 2 * reach).value < reach;
}

} // namespace

void list_near_walls(const GridView& grid, const WallsView& view, Buffer<Index>& first_near, Buffer<Index>& near,
                     Scratch& scratch) {
    Executor& executor = scratch.executor();
    first_near.reset(grid.bin_count + 1);
    Index* first = first_near.data();
    for_each<Grain::heavy>(executor, grid.bin_count + 1, [=] PL_KERNEL(Index b) {
        Index count = 0;
        for (Index w = 0; w < view.wall_count && b < grid.bin_count; ++w) {
            count += is_near(view.walls[w], grid.bins[b], view) ? 1 : 0;
        }
        first[b] = count;
    });
    executor.exclusive_sum(first, grid.bin_count + 1, scratch);
    near.reset(executor.read(first + grid.bin_count));
    near.zero(); // Should rounding make the two passes disagree, a bin looks at the first wall in vain.
    Index* list = near.data();
    for_each<Grain::heavy>(executor, grid.bin_count, [=] PL_KERNEL(Index b) {
        for (Index w = 0, next = first[b]; w < view.wall_count && next < first[b + 1]; ++w) {
            if (is_near(view.walls[w], grid.bins[b], view)) {
                list[next++] = w;
            }
        }
    });
}

Index list_held_blocks(const GridView& grid, const WallsView& view, Buffer<Index>& held_blocks,
                       Buffer<Index>& holds_of_block, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const auto loan = scratch.borrow<std::uint8_t>(grid.block_count);
    std::uint8_t* held = loan.data();
    for_each(executor, grid.block_count, [=] PL_KERNEL(Index block) {
        held[block] = 0;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
            held[block] |= view.is_near(grid.links[l] / 8) ? 1 : 0;
        }
    });
    held_blocks.reset(grid.block_count);
    holds_of_block.reset(grid.block_count);
    const Index count = executor.select(held, grid.block_count, held_blocks.data(), scratch);
    const Index* blocks = held_blocks.data();
    Index* places = holds_of_block.data();
    for_each(executor, count, [=] PL_KERNEL(Index h) { places[blocks[h]] = h; });
    return count;
}

} // namespace pl::mpm
