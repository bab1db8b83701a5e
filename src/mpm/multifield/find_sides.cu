#include "mpm/multifield/find_sides.h"

#include "geometry/contact_planes.h"
#include "mpm/grid/each_in_bins.cuh"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// Particles that are further apart than this share no node.
constexpr float stencil_width = 3;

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
                side = Side::toward(cast<float>(-(collider.turn * found.normal)), false);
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
            for (std::uint8_t other = 1; other < 27 && (label_sets[b] >> own & 1) != 0; ++other) {
                opposed[b] |= (around >> other & 1) != 0 && Side{own}.opposes({other}) ? 1 : 0;
            }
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

/// A point of a body's surface, in its bin's tile.
struct SurfaceSample {
    Vec3f place, normal;
};

PL_HD bool is_outer(const Particles& particles, Index i) {
    return particles.normal.load(i) != Vector3<std::int8_t>{};
}

PL_HD SurfaceSample sample_of(const Particles& particles, Index i, const Cell& origin) {
    const Mat3f deformation = add_diagonal(particles.strain.load(i), 1.0F);
    const Vec3f rest = normalized(cast<float>(particles.normal.load(i)));
    return {particles.place_in_tile(i, origin) + particles.radius.load(i) * (deformation * rest),
            normalized(cofactor(deformation) * rest)};
}

/// On each axis, the lowest surface of a bin that faces up it, and the highest that faces down.
struct FacingBounds {
    Vec3f up = splat(1e9F), down = splat(-1e9F);
};

struct FindFacingBounds {
    StepContext context;
    FacingBounds* bounds;

    PL_HD void operator()(Index b) const {
        const Bin& bin = context.grid.bins[b];
        FacingBounds own;
        for (Index i = bin.begin; context.bodies[bin.body].meets_itself && i < bin.end; ++i) {
            if (is_outer(context.particles, i)) {
                const auto [place, normal] = sample_of(context.particles, i, bin.origin);
                for (int axis = 0; axis < 3; ++axis) {
                    own.up[axis] = normal[axis] > 0.5F ? min(own.up[axis], place[axis]) : own.up[axis];
                    own.down[axis] = normal[axis] < -0.5F ? max(own.down[axis], place[axis]) : own.down[axis];
                }
            }
        }
        bounds[b] = own;
    }
};

/// Most bins have no two surfaces around them that face each other, and cost nothing more.
struct FindFolded {
    GridView grid;
    const FacingBounds* bounds;
    std::uint8_t* folded;

    PL_HD Index operator()(Index b) const {
        FacingBounds all;
        for_each_neighbour(grid, grid.bins[b], [&](Index other) {
            const Vec3f apart = cast<float>(grid.bins[other].origin - grid.bins[b].origin);
            all = {min(all.up, bounds[other].up + apart), max(all.down, bounds[other].down + apart)};
        });
        const Vec3f overlap = all.up - all.down;
        folded[b] = min(overlap.x, min(overlap.y, overlap.z)) < 0.5F ? 1 : 0;
        return folded[b];
    }
};

/// Labels each particle by the surface that it is most squarely in front of. The first of a group searches for all of
/// it: they are neighbours, and most samples are in reach of none of them.
struct FaceSurface {
    static constexpr Index group_size = 16;

    StepContext context;
    const SurfaceSample* samples;
    const Index* first_sample; ///< Of each bin.
    bool* any;

    struct Group {
        Index count;
        float widest; ///< How far to the side of a sample a particle may be.
        Vec3f places[group_size], center, half_size;
        float best[group_size];
        Index chosen[group_size];

        PL_HD bool may_face(const Vec3f& place, const Vec3f& normal) const {
            const Vec3f away = center - place, size{abs(normal.x), abs(normal.y), abs(normal.z)};
            const float height = dot(away, normal), depth = dot(size, half_size), reach = widest + length(half_size);
            return dot(away, away) - height * height < reach * reach && height + depth > 0 &&
                   height - depth < stencil_width;
        }

        PL_HD void consider(Index sample, const Vec3f& place, const Vec3f& normal) {
            for (Index k = 0; k < count; ++k) {
                const Vec3f away = places[k] - place;
                const float height = dot(away, normal), aside = dot(away, away) - height * height;
                const float score = aside + 0.05F * height;
                if (height > 0.05F + 0.2F * aside && aside < widest * widest && height < stencil_width &&
                    score < best[k]) {
                    best[k] = score;
                    chosen[k] = sample;
                }
            }
        }
    };

    PL_HD Group group_from(const Bin& bin, Index first) const {
        Group group{};
        group.count = min(bin.end - first, Index{group_size});
        group.widest = 2 * context.bodies[bin.body].spacing;
        Vec3f low = splat(1e9F), high = splat(-1e9F);
        for (Index k = 0; k < group.count; ++k) {
            group.places[k] = context.particles.place_in_tile(first + k, bin.origin);
            group.best[k] = 1e9F;
            low = min(low, group.places[k]);
            high = max(high, group.places[k]);
        }
        group.center = 0.5F * (low + high);
        group.half_size = 0.5F * (high - low);
        return group;
    }

    PL_HD void operator()(Index b, Index first) const {
        const GridView& grid = context.grid;
        if ((first - grid.bins[b].begin) % group_size != 0) {
            return;
        }
        Group group = group_from(grid.bins[b], first);
        for_each_neighbour(grid, grid.bins[b], [&](Index other) {
            const Vec3f apart = cast<float>(grid.bins[other].origin - grid.bins[b].origin);
            const bool in_reach = max_norm(group.center - apart - splat(float{tile_center})) <
                                  tile_reach + stencil_width + max_norm(group.half_size);
            for (Index s = first_sample[other]; in_reach && s < first_sample[other + 1]; ++s) {
                if (group.may_face(samples[s].place + apart, samples[s].normal)) {
                    group.consider(s, samples[s].place + apart, samples[s].normal);
                }
            }
        });
        for (Index k = 0; k < group.count; ++k) {
            if (group.best[k] < 1e9F && context.particles.side.load(first + k) == 0) {
                context.particles.side.store(first + k, Side::toward(-samples[group.chosen[k]].normal, true).code);
                atomic_set(any);
            }
        }
    }
};

bool face_surfaces(const StepContext& context, Index particle_count, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const GridView grid = context.grid;
    const Particles particles = context.particles;
    const auto bound_loan = scratch.borrow<FacingBounds>(grid.bin_count);
    const auto fold_loan = scratch.borrow<std::uint8_t>(grid.bin_count);
    for_each<Grain::heavy>(executor, grid.bin_count, FindFacingBounds{context, bound_loan.data()});
    if (reduce(scratch, grid.bin_count, Index{0}, FindFolded{grid, bound_loan.data(), fold_loan.data()}) == 0) {
        return false;
    }
    const std::uint8_t* folded = fold_loan.data();
    const auto is_folded = [=] PL_KERNEL(Index b) { return folded[b] != 0; };
    const auto flag_loan = scratch.borrow<std::uint8_t>(particle_count);
    const auto list_loan = scratch.borrow<Index>(particle_count);
    std::uint8_t* flags = flag_loan.data();
    const Index* outer = list_loan.data();
    executor.zero(flags, particle_count);
    for_each_in_bins(executor, grid, is_folded, [=] PL_KERNEL(Index, Index i) { flags[i] = is_outer(particles, i); });
    const Index count = executor.select(flags, particle_count, list_loan.data(), scratch);

    const auto sample_loan = scratch.borrow<SurfaceSample>(count);
    const auto first_loan = scratch.borrow<Index>(grid.bin_count + 1);
    SurfaceSample* samples = sample_loan.data();
    Index* first_sample = first_loan.data();
    for_each<Grain::heavy>(executor, grid.bin_count + 1, [=] PL_KERNEL(Index b) {
        first_sample[b] = b < grid.bin_count ? lower_bound(outer, count, grid.bins[b].begin) : count;
        for (Index s = first_sample[b]; s < count && outer[s] < grid.bins[b].end; ++s) {
            samples[s] = sample_of(particles, outer[s], grid.bins[b].origin);
        }
    });
    const auto any = scratch.borrow<bool>(1);
    executor.zero(any.data(), sizeof(bool));
    for_each_in_bins(executor, grid, is_folded, FaceSurface{context, samples, first_sample, any.data()});
    return executor.read(any.data());
}

} // namespace

bool find_sides(const StepContext& context, Index particle_count, bool had_sides, bool has_solids, Scratch& scratch) {
    const View<std::uint8_t> side = context.particles.side;
    for_each(scratch.executor(), had_sides ? particle_count : 0, [=] PL_KERNEL(Index i) { side.store(i, 0); });
    const bool at_colliders = context.boundary.has_thin_pieces && face_colliders(context, scratch);
    const bool at_slits = has_solids && face_surfaces(context, particle_count, scratch);
    return at_colliders || at_slits;
}

} // namespace pl::mpm
