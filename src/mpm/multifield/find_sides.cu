#include "mpm/multifield/find_sides.h"

#include "geometry/contact_planes.h"
#include "mpm/grid/each_in_bins.cuh"
#include "mpm/multifield/facing_surfaces.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::mpm {
namespace {

/// Calls visit(other) for each bin of the same field that is at the same place as this one, or next to it.
template <class Visit>
PL_HD void for_each_neighbour(const GridView& grid, const Bin& bin, const Visit& visit) {
    for (int octant = 0; octant < 8; ++octant) {
        const GridView::Range copies = grid.copies_of(bin.blocks[octant]);
        for (Index l = grid.first_link[copies.first]; l < grid.first_link[copies.end]; ++l) {
            if ((static_cast<Index>(octant) & grid.links[l] % 8) == 0) { // Of the blocks that both have, the first.
                visit(grid.links[l] / 8);
            }
        }
    }
}

struct NearThinCollider {
    BoundaryView view;

    PL_HD bool operator()(Index bin) const {
        bool found = false;
        for (Index k = view.first_near[bin]; k < view.first_near[bin + 1]; ++k) {
            found = found || view.pieces[view.near[k]].may_be_thin;
        }
        return found;
    }
};

/// Labels a particle by the nearest thin collider, and notes the label in its bin's set.
struct FaceCollider {
    StepContext context;
    Index* label_sets;

    PL_HD void operator()(Index b, Index i) const {
        const BoundaryView& view = context.boundary;
        const Vec3 place = context.particles.position(i);
        double nearest = (0.5 * stencil_width + 2 * side_life) * view.cell_size;
        Side side;
        for (Index k = view.first_near[b]; k < view.first_near[b + 1]; ++k) {
            const ColliderPiece& piece = view.pieces[view.near[k]];
            if (!piece.may_be_thin) {
                continue;
            }
            const Collider& collider = view.colliders[piece.owner];
            const Vec3 point = view.cell_size * (collider.moves ? collider.at_rest(place) : place);
            const Distance found = piece.solid.sheet_distance(point, nearest);
            if (found.value > 0 && found.value < nearest) {
                nearest = found.value;
                side = Side::toward(cast<float>(-(collider.turn * found.normal)), Side::collider);
            }
        }
        context.particles.side.store(i, side.code);
        atomic_or(label_sets + b, Index{1} << side.code);
    }
};

/// Whether a bin's labels are needed: another bin nearby has labels that face them.
struct FindOpposed {
    GridView grid;
    const Index* label_sets;
    std::uint8_t* opposed;

    PL_HD Index operator()(Index b) const {
        Index around = 0;
        if (label_sets[b] > 1) {
            for_each_neighbour(grid, grid.bins[b], [&](Index other) { around |= label_sets[other]; });
        }
        opposed[b] = 0;
        for (std::uint8_t own = 1; own < 27 && around > 1; ++own) {
            opposed[b] |= Side{own}.is_in(label_sets[b]) && (Side{own}.opposed() & around) != 0 ? 1 : 0;
        }
        return opposed[b];
    }
};

bool face_colliders(const StepContext& context, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const GridView grid = context.grid;
    const auto set_loan = scratch.borrow<Index>(grid.bin_count);
    const auto flag_loan = scratch.borrow<std::uint8_t>(grid.bin_count);
    const Index* label_sets = set_loan.data();
    const std::uint8_t* opposed = flag_loan.data();
    executor.zero(set_loan.data(), grid.bin_count * sizeof(Index));
    for_each_in_bins(executor, grid, NearThinCollider{context.boundary}, FaceCollider{context, set_loan.data()});
    const Index count = reduce(scratch, grid.bin_count, Index{0}, FindOpposed{grid, label_sets, flag_loan.data()});
    const View<std::uint8_t> side = context.particles.side;
    for_each_in_bins(
        executor, grid, [=] PL_KERNEL(Index b) { return label_sets[b] > 1 && opposed[b] == 0; },
        [=] PL_KERNEL(Index, Index i) { side.store(i, 0); });
    return count > 0;
}

} // namespace

FoundSides find_sides(const StepContext& context, std::span<const Body> bodies, Index particle_count, bool had_sides,
                      Scratch& scratch) {
    const View<std::uint8_t> side = context.particles.side;
    for_each(scratch.executor(), had_sides ? particle_count : 0, [=] PL_KERNEL(Index i) { side.store(i, 0); });
    const bool at_colliders = context.boundary.has_thin_pieces && face_colliders(context, scratch);
    const bool is_folded = std::ranges::any_of(bodies, &Body::meets_itself) &&
                           may_face_itself(context, static_cast<Index>(bodies.size()), scratch);
    const bool at_slits = is_folded && face_surfaces(context, particle_count, scratch);
    return {at_colliders || at_slits, at_colliders || is_folded};
}

} // namespace pl::mpm
