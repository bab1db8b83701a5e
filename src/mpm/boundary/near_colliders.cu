#include "mpm/boundary/near_colliders.h"

#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

PL_HD bool is_near(const ColliderPiece& piece, const Bin& bin, const BoundaryView& view) {
    const ContactLaw law = piece.sink ? ContactLaw{} : view.law_of(piece.owner, bin.body);
    if (!law.enabled) {
        return false;
    }
    // From the centre of a tile to its furthest particle, plus that particle's next step and its contact's range.
    const bool pulls = law.kind != ContactPoint::coulomb;
    double reach = 1.733 * tile_reach + (pulls ? 2.5 : 1.8);
    Vec3 center = cast<double>(bin.origin) + splat(double{tile_center});
    if (!piece.sink && view.colliders[piece.owner].moves) {
        center = view.colliders[piece.owner].at_rest(center);
        reach += StepControl::collider_margin;
    }
    reach += piece.is_proxy() ? double{StepControl::collider_margin} : 0;
    center = view.cell_size * center;
    reach *= view.cell_size;
    if (length(center - piece.center) > piece.radius + reach) {
        return false;
    }
    return piece.solid.has_holes ? piece.solid.tree.nearest(center, reach).facet != max_items
                                 : piece.distance_factor * piece.solid.distance(center, 2 * reach).value < reach;
}

} // namespace

void list_near_colliders(const GridView& grid, const BoundaryView& view, Buffer<Index>& first_near, Buffer<Index>& near,
                         Scratch& scratch) {
    Executor& executor = scratch.executor();
    first_near.reset(grid.bin_count + 1);
    Index* first = first_near.data();
    for_each<Grain::heavy>(executor, grid.bin_count + 1, [=] PL_KERNEL(Index b) {
        Index count = 0;
        for (Index w = 0; w < view.piece_count && b < grid.bin_count; ++w) {
            count += is_near(view.pieces[w], grid.bins[b], view) ? 1 : 0;
        }
        first[b] = count;
    });
    executor.exclusive_sum(first, grid.bin_count + 1, scratch);
    near.reset(executor.read(first + grid.bin_count));
    near.zero(); // If rounding makes the two passes disagree, a bin only tests the first piece needlessly.
    Index* list = near.data();
    for_each<Grain::heavy>(executor, grid.bin_count, [=] PL_KERNEL(Index b) {
        for (Index w = 0, next = first[b]; w < view.piece_count && next < first[b + 1]; ++w) {
            if (is_near(view.pieces[w], grid.bins[b], view)) {
                list[next++] = w;
            }
        }
    });
}

} // namespace pl::mpm
