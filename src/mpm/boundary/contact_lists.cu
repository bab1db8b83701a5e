#include "mpm/boundary/contact_lists.h"

#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// Lists the items that are flagged, and gives each its place in the list. Returns how many there are.
Index list_flagged(const std::uint8_t* flags, Index size, Buffer<Index>& list, Buffer<Index>& places,
                   Scratch& scratch) {
    list.reset(size);
    places.reset(size);
    const Index count = scratch.executor().select(flags, size, list.data(), scratch);
    const Index* items = list.data();
    Index* place_of = places.data();
    for_each(scratch.executor(), size, [=] PL_KERNEL(Index item) { place_of[item] = max_items; });
    for_each(scratch.executor(), count, [=] PL_KERNEL(Index k) { place_of[items[k]] = k; });
    return count;
}

/// A mesh may touch a particle in several places.
PL_HD Index most_points_in(const BoundaryView& boundary, Index bin) {
    Index points = 0;
    for (Index k = boundary.first_near[bin]; k < boundary.first_near[bin + 1]; ++k) {
        const ColliderPiece& piece = boundary.pieces[boundary.near[k]];
        points += piece.sink ? 0 : piece.solid.kind == Solid::Kind::mesh ? Index{most_contact_points} : 1;
    }
    return min(points, Index{most_contact_points});
}

/// Counts each bin's surface points, and leaves each point's rank among them in its slot.
void rank_surface_points(const GridView& grid, const BoundaryView& boundary, Index* reserved, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const Index count = boundary.surface_point_count;
    SurfacePoint* points = boundary.surface_points;
    const auto key_loan = scratch.borrow<std::uint64_t>(count);
    const auto order_loan = scratch.borrow<Index>(count);
    std::uint64_t* keys = key_loan.data();
    Index* order = order_loan.data();
    for_each(executor, count, [=] PL_KERNEL(Index p) {
        keys[p] = points[p].particle != max_items ? points[p].bin : grid.bin_count;
        order[p] = p;
    });
    executor.sort_pairs(keys, order, count, 32, scratch);
    for_each(executor, grid.bin_count, [=] PL_KERNEL(Index b) {
        const Index begin = first_where(count, [&](Index k) { return keys[k] >= b; });
        for (reserved[b] = 0; begin + reserved[b] < count && keys[begin + reserved[b]] == b; ++reserved[b]) {
            points[order[begin + reserved[b]]].slot = reserved[b];
        }
    });
}

} // namespace

ContactLists::ContactLists(Executor& executor)
    : points_(executor), first_(executor), reserved_(executor), counts_(executor), bins_(executor),
      place_of_bin_(executor), blocks_(executor), place_of_block_(executor), nodes_(executor) {}

void ContactLists::attach(const GridView& grid, const BoundaryView& boundary, Scratch& scratch) {
    Executor& executor = scratch.executor();
    first_.reset(grid.bin_count);
    counts_.reset(grid.bin_count);
    reserved_.reset(grid.bin_count);
    reserved_.zero();
    if (boundary.surface_point_count > 0) {
        rank_surface_points(grid, boundary, reserved_.data(), scratch);
    }
    const auto bin_flags = scratch.borrow<std::uint8_t>(grid.bin_count);
    std::uint8_t* has_room = bin_flags.data();
    Index *first = first_.data(), *counts = counts_.data();
    const Index* reserved = reserved_.data();
    const std::uint64_t room = reduce(scratch, grid.bin_count, std::uint64_t{0}, [=] PL_KERNEL(Index b) {
        first[b] = reserved[b] + most_points_in(boundary, b) * (grid.bins[b].end - grid.bins[b].begin);
        counts[b] = reserved[b];
        has_room[b] = first[b] > 0;
        return std::uint64_t{first[b]};
    });
    if (room > max_items) {
        throw std::bad_alloc();
    }
    bin_count_ = block_count_ = 0;
    if (room == 0) {
        return;
    }
    executor.exclusive_sum(first, grid.bin_count, scratch);
    points_.reset(room);
    bin_count_ = list_flagged(has_room, grid.bin_count, bins_, place_of_bin_, scratch);

    const auto block_flags = scratch.borrow<std::uint8_t>(grid.block_count);
    std::uint8_t* is_reached = block_flags.data();
    for_each(executor, grid.block_count, [=] PL_KERNEL(Index block) {
        is_reached[block] = 0;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
            is_reached[block] |= has_room[grid.links[l] / 8];
        }
    });
    block_count_ = list_flagged(is_reached, grid.block_count, blocks_, place_of_block_, scratch);
    nodes_.reset(std::size_t{block_count_} * block_nodes);
}

ContactView ContactLists::view() const {
    return {points_.data(), first_.data(),        reserved_.data(), counts_.data(),         bin_count_,   block_count_,
            bins_.data(),   place_of_bin_.data(), blocks_.data(),   place_of_block_.data(), nodes_.data()};
}

} // namespace pl::mpm
