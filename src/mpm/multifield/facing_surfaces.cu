// Bounding boxes rule out most of a surface, so the search that remains is among few particles and few samples.
#include "mpm/multifield/facing_surfaces.h"

#include "mpm/grid/each_in_bins.cuh"
#include "mpm/multifield/find_sides.h"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

/// The outer layers of two surfaces must have their sides before they share a node, or they would hold each other off,
/// and never come near enough to be looked at again. Their particles are a quarter of a cell deep.
constexpr float outer_reach = stencil_width - 0.25F + 2 * side_life;

/// Surfaces that press on each other overlap a little. They keep their sides up to this depth.
constexpr float deepest_overlap = 0.75F;

/// Material that has slid past the edge of a surface takes a side from it up to this far out.
constexpr float widest_overhang = 2;

/// In a bin's tile.
struct TileBox {
    Vec3f low = splat(1e9F), high = splat(-1e9F);

    PL_HD void add(const TileBox& other) { *this = {min(low, other.low), max(high, other.high)}; }
    PL_HD bool is_empty() const { return low.x > high.x; }
    PL_HD TileBox moved(const Vec3f& by) const { return {low + by, high + by}; }
    PL_HD bool meets(const TileBox& other) const {
        const Vec3f overlap = min(high, other.high) - max(low, other.low);
        return min(overlap.x, min(overlap.y, overlap.z)) >= 0;
    }
};

/// A point of a body's surface, in its bin's tile.
struct SurfaceSample {
    Vec3f place, normal;
    Index bin;
    /// It labels particles from this height on. The material at the end of a slit is lower than the other side.
    float least_height = -deepest_overlap;
    Side::Divide divide = Side::fold;

    /// How far a point is in front of it, and the square of how far to its side.
    struct Location {
        float height, aside;
    };
    PL_HD Location locate(const Vec3f& point) const {
        const Vec3f away = point - place;
        const float height = dot(away, normal);
        return {height, dot(away, away) - height * height};
    }

    /// Around the particles that it may label, which are no further than `width` to its side.
    PL_HD TileBox front(float width) const {
        const auto aside = [&](int axis) { return width * sqrt(max(1 - normal[axis] * normal[axis], 0.0F)); };
        const Vec3f start = place - float{deepest_overlap} * normal, end = place + float{outer_reach} * normal;
        const Vec3f margin{aside(0), aside(1), aside(2)};
        return {min(start, end) - margin, max(start, end) + margin};
    }
};

PL_HD bool is_outer(const Particles& particles, Index i) {
    return particles.normal.load(i) != Vector3<std::int8_t>{};
}

PL_HD Vec3f rest_normal(const Particles& particles, Index i) {
    return normalized(cast<float>(particles.normal.load(i)));
}

PL_HD SurfaceSample sample_of(const StepContext& context, Index bin, Index i) {
    const Particles& particles = context.particles;
    const Mat3f deformation = particles.deformation(i);
    const Vec3f rest = rest_normal(particles, i);
    return {particles.place_in_tile(i, context.grid.bins[bin].origin) + particles.radius.load(i) * (deformation * rest),
            normalized(cofactor(deformation) * rest), bin};
}

/// On each axis, how far a body's surface that faces down it reaches up, and the surface that faces up reaches down.
struct FacingReach {
    static constexpr double offset = 2.0 * max_cell, scale = 16; ///< For fixed point with no sign.

    Word reach[3][2];

    PL_HD void add(const Vec3& place, const Vec3f& normal) {
        for (int axis = 0; axis < 3; ++axis) {
            if (const bool up = normal[axis] > 0; abs(normal[axis]) > 0.5F) {
                atomic_raise(&reach[axis][up ? 1 : 0],
                             static_cast<Word>(scale * (offset + (up ? -place[axis] : place[axis]))));
            }
        }
    }

    PL_HD bool is_folded() const {
        bool found = false;
        for (const auto& [down, up] : reach) {
            found = found || static_cast<double>(down + up) > scale * (2 * offset - 0.5);
        }
        return found;
    }
};

/// What the search knows of a bin.
struct BinSurface {
    GridView::Range rows[9]; ///< The body's bins at its place and next to it, in rows along z.
    GridView::Range samples;
    TileBox facing[3][2]; ///< Around those that face down each axis, and up it.

    GridView::Range opposed; ///< Its samples that have another surface in front of them, in the list of those.
    TileBox front;           ///< Of those.
    Mat3f normals;           ///< The sum of their normals' outer products.

    TileBox faced; ///< Around the neighbours' fronts that reach its tile.
    Vec3f axis;    ///< The principal direction of those neighbours' normals.
};

struct Search {
    StepContext context;
    BinSurface* bins;
    SurfaceSample* samples;
    const Index *particle_of, *opposed; ///< The particle of each sample, and a list of samples.
    Index sample_count, opposed_count;

    PL_HD float width(Index bin) const { return 2 * context.bodies[context.grid.bins[bin].body].spacing; }

    /// What to add to a place in one bin's tile for the same in another's.
    PL_HD Vec3f shift_between(Index from, Index to) const {
        return cast<float>(context.grid.bins[from].origin - context.grid.bins[to].origin);
    }

    /// Calls visit(other bin, the shift to it).
    template <class Visit>
    PL_HD void for_each_neighbour(Index bin, const Visit& visit) const {
        for (const auto [first, end] : bins[bin].rows) {
            for (Index other = first; other < end; ++other) {
                visit(bins[other], shift_between(bin, other));
            }
        }
    }

    PL_HD void make_sample(Index s) const {
        const Index i = particle_of[s];
        samples[s] = sample_of(context, context.grid.bin_of(i), i);
    }

    PL_HD void describe_bin(Index b) const {
        const Bin& bin = context.grid.bins[b];
        BinSurface own{};
        for (int row = 0; row < 9; ++row) {
            const Cell first = bin.origin + block_side * Cell{row / 3 - 1, row % 3 - 1, -1};
            own.rows[row] = context.grid.bins_at(bin.body, first, 3);
        }
        own.samples = {lower_bound(particle_of, sample_count, bin.begin),
                       lower_bound(particle_of, sample_count, bin.end)};
        for (Index s = own.samples.first; s < own.samples.end; ++s) {
            const Vec3f place = samples[s].place, normal = samples[s].normal;
            for (int k = 0; k < 6; ++k) {
                if ((k % 2 == 0 ? -1.0F : 1.0F) * normal[k / 2] > 0.25F) {
                    own.facing[k / 2][k % 2].add({place, place});
                }
            }
        }
        bins[b] = own;
    }

    /// Whether two outer particles had opposite normals at the start, or one was squarely before the other's face.
    PL_HD bool began_facing(Index a, Index b) const {
        const Particles& particles = context.particles;
        const Vec3f away = normalized(cast<float>(particles.start(b) - particles.start(a)));
        const Vec3f from = rest_normal(particles, a), to = rest_normal(particles, b);
        return dot(from, to) < -0.7F || (dot(from, to) < 0.7F && max(dot(from, away), -dot(to, away)) > 0.85F);
    }

    /// Whether one began behind the other, and they are near because the material between them has become thin.
    PL_HD bool are_faces_of_a_sheet(Index a, Index b) const {
        const Particles& particles = context.particles;
        const Vec3f away = cast<float>(particles.start(b) - particles.start(a));
        return dot(away, rest_normal(particles, a)) < 0 && dot(away, rest_normal(particles, b)) > 0 &&
               length(deformation_since_start(particles, context.bodies, a) * away) < stencil_width;
    }

    /// Also sets its least height and its divide, if all that faces it began near it.
    PL_HD bool is_opposed(Index s) const {
        const SurfaceSample own = samples[s];
        const Vec3 start = context.particles.start(particle_of[s]);
        const float widest = width(own.bin);
        const TileBox front = own.front(widest);
        float gap = outer_reach;
        bool is_settled = false;
        Index across = 0;
        for_each_neighbour(own.bin, [&](const BinSurface& other, const Vec3f& shift) {
            bool may_be = false;
            for (int axis = 0; axis < 3 && !is_settled && !may_be; ++axis) {
                may_be = abs(own.normal[axis]) > 0.5F &&
                         other.facing[axis][own.normal[axis] < 0 ? 1 : 0].meets(front.moved(shift));
            }
            for (Index k = other.samples.first; may_be && !is_settled && k < other.samples.end; ++k) {
                const auto [height, aside] = own.locate(samples[k].place - shift);
                if (aside < widest * widest && height > -deepest_overlap && height < gap &&
                    dot(samples[k].normal, own.normal) < -0.25F &&
                    !are_faces_of_a_sheet(particle_of[s], particle_of[k])) {
                    // A particle that is crushed at an edge may turn its normal against those of its own neighbours.
                    const double apart = length(context.particles.start(particle_of[k]) - start);
                    if (apart > stencil_width || began_facing(particle_of[s], particle_of[k])) {
                        gap = height;
                        across = particle_of[k];
                        is_settled = apart > 3 * stencil_width;
                    }
                }
            }
        });
        if (gap < outer_reach && !is_settled) {
            samples[s].least_height = max(own.least_height, gap - 0.25F);
            samples[s].divide = began_facing(particle_of[s], across) ? Side::slit : Side::fold;
        }
        return gap < outer_reach;
    }

    PL_HD void bound_opposed(Index b) const {
        BinSurface& own = bins[b];
        own.opposed = {lower_bound(opposed, opposed_count, own.samples.first),
                       lower_bound(opposed, opposed_count, own.samples.end)};
        TileBox front;
        Mat3f normals;
        for (Index k = own.opposed.first; k < own.opposed.end; ++k) {
            const SurfaceSample sample = samples[opposed[k]];
            front.add(sample.front(widest_overhang));
            normals = normals + outer(sample.normal, sample.normal);
        }
        own.front = front;
        own.normals = normals;
    }

    /// Also trims its rows to the neighbours whose fronts reach it.
    PL_HD void sum_neighbours(Index b) const {
        const TileBox tile{splat(tile_center - tile_reach), splat(tile_center + tile_reach)};
        TileBox faced;
        Mat3f normals;
        for (GridView::Range& row : bins[b].rows) {
            GridView::Range kept{row.end, row.first};
            for (Index other = row.first; other < row.end; ++other) {
                normals = normals + bins[other].normals;
                if (const TileBox front = bins[other].front.moved(-shift_between(b, other)); front.meets(tile)) {
                    faced.add(front);
                    kept = {min(kept.first, other), other + 1};
                }
            }
            row = kept;
        }
        bins[b].faced = faced;
        if (!faced.is_empty()) { // The power method, by repeated squaring.
            for (int turn = 0; turn < 4; ++turn) {
                normals = (1 / trace(normals)) * normals;
                normals = normals * normals;
            }
            const Vec3f across = normals.x.x > normals.y.y ? normals.x : normals.y;
            bins[b].axis = normalized(dot(across, across) > dot(normals.z, normals.z) ? across : normals.z);
        }
    }

    /// Whether a point that began at `away` from an outer particle was far from it, or in front of it. If not, they are
    /// on one side, however the surface has wrinkled since.
    PL_HD bool began_apart(const Vec3f& away, Index outer) const {
        if (dot(away, away) > stencil_width * stencil_width) {
            return true;
        }
        const Vec3f normal = rest_normal(context.particles, outer);
        const auto [height, aside] =
            SurfaceSample{context.particles.radius.load(outer) * normal, normal, 0}.locate(away);
        return height > 0.05F + 0.2F * aside;
    }

    /// Whether it has moved further from there than that particle's strain explains.
    PL_HD bool has_slid(const Vec3f& away, const Vec3f& now, Index outer) const {
        return length(now - away - context.particles.strain.load(outer) * away) > 1.5F + 0.5F * length(away);
    }

    /// By the surface that the particle is most squarely in front of. Each further side costs a bin and copies of its
    /// blocks, so a direction that is near the bin's axis is taken to be that.
    PL_HD Side side_of(Index b, Index i) const {
        const Vec3f own = context.particles.place_in_tile(i, context.grid.bins[b].origin);
        if (!bins[b].faced.meets({own, own})) {
            return {};
        }
        const float widest = width(b);
        const Vec3 start = context.particles.start(i);
        const float reach = is_outer(context.particles, i) ? float{outer_reach} : float{stencil_width};
        float best = widest_overhang * widest_overhang;
        Vec3f normal;
        Side::Divide divide = Side::fold;
        for_each_neighbour(b, [&](const BinSurface& other, const Vec3f& shift) {
            const Vec3f place = own + shift;
            if (!other.front.meets({place, place})) {
                return;
            }
            for (Index k = other.opposed.first; k < other.opposed.end; ++k) {
                const SurfaceSample& sample = samples[opposed[k]];
                const auto [height, aside] = sample.locate(place);
                const float score = aside + 0.05F * height;
                if (!((score < best) & (height > sample.least_height) & (height < reach))) {
                    continue;
                }
                const Index outer = particle_of[opposed[k]];
                const Vec3f away = cast<float>(start - context.particles.start(outer));
                if (aside < widest * widest ? began_apart(away, outer) : has_slid(away, place - sample.place, outer)) {
                    best = score;
                    normal = sample.normal;
                    divide = sample.divide;
                }
            }
        });
        const float along = dot(normal, bins[b].axis);
        return normal != Vec3f{}
                   ? Side::toward(abs(along) > 0.6F ? (along > 0 ? -1.0F : 1.0F) * bins[b].axis : -normal, divide)
                   : Side{};
    }
};

/// Lists the numbers below `size` that pass a test, and returns how many do.
template <Grain ItemCost, class Test>
Index list_where(Index size, Index* list, Scratch& scratch, const Test& test) {
    const auto loan = scratch.borrow<std::uint8_t>(size);
    std::uint8_t* flags = loan.data();
    for_each<ItemCost>(scratch.executor(), size, [=] PL_KERNEL(Index i) { flags[i] = test(i); });
    return scratch.executor().select(flags, size, list, scratch);
}

struct IsOuter {
    Particles particles;
    const Body* bodies;

    PL_HD bool operator()(Index i) const {
        return is_outer(particles, i) && bodies[particles.body.load(i)].meets_itself;
    }
};

} // namespace

bool may_face_itself(const StepContext& context, Index body_count, Scratch& scratch) {
    const auto loan = scratch.borrow<FacingReach>(body_count);
    FacingReach* bodies = loan.data();
    scratch.executor().zero(bodies, body_count * sizeof(FacingReach));
    for_each_in_bins(
        scratch.executor(), context.grid,
        [=] PL_KERNEL(Index b) { return context.bodies[context.grid.bins[b].body].meets_itself; },
        [=] PL_KERNEL(Index b, Index i) {
            if (is_outer(context.particles, i)) {
                const Bin& bin = context.grid.bins[b];
                const SurfaceSample sample = sample_of(context, b, i);
                bodies[bin.body].add(cast<double>(bin.origin) + cast<double>(sample.place), sample.normal);
            }
        });
    return reduce(scratch, body_count, Index{0},
                  [=] PL_KERNEL(Index body) { return Index{bodies[body].is_folded()}; }) > 0;
}

bool face_surfaces(const StepContext& context, Index particle_count, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const GridView grid = context.grid;
    const auto outer = scratch.borrow<Index>(particle_count);
    const Index count =
        list_where<Grain::light>(particle_count, outer.data(), scratch, IsOuter{context.particles, context.bodies});
    const auto bins = scratch.borrow<BinSurface>(grid.bin_count);
    const auto samples = scratch.borrow<SurfaceSample>(count);
    const auto opposed = scratch.borrow<Index>(count);
    Search search{context, bins.data(), samples.data(), outer.data(), opposed.data(), count, 0};
    for_each<Grain::medium>(executor, count, [=] PL_KERNEL(Index s) { search.make_sample(s); });
    for_each<Grain::heavy>(executor, grid.bin_count, [=] PL_KERNEL(Index b) { search.describe_bin(b); });
    search.opposed_count = list_where<Grain::medium>(count, opposed.data(), scratch,
                                                     [=] PL_KERNEL(Index s) { return search.is_opposed(s); });
    if (search.opposed_count == 0) {
        return false;
    }
    for_each<Grain::heavy>(executor, grid.bin_count, [=] PL_KERNEL(Index b) { search.bound_opposed(b); });
    for_each<Grain::heavy>(executor, grid.bin_count, [=] PL_KERNEL(Index b) { search.sum_neighbours(b); });
    const auto any_loan = scratch.borrow<bool>(1);
    bool* any = any_loan.data();
    executor.zero(any, sizeof(bool));
    const View<std::uint8_t> sides = context.particles.side;
    for_each_in_bins(
        executor, grid, [=] PL_KERNEL(Index b) { return !search.bins[b].faced.is_empty(); },
        [=] PL_KERNEL(Index b, Index i) {
            if (const Side side = sides.load(i) == 0 ? search.side_of(b, i) : Side{}; side.code != 0) {
                sides.store(i, side.code);
                atomic_set(any);
            }
        });
    return executor.read(any);
}

} // namespace pl::mpm
