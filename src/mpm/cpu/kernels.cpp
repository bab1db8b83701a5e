#include "mpm/cpu/kernels.h"

#include "base/prefetch.h"
#include "math/lane_range.h"
#include "mpm/grid/node_update.h"

#if defined(__AVX512F__) && !defined(PLIANT_ISA_SCALAR)
#include "mpm/cpu/wide_transfers.h"
#else
#include "mpm/cpu/narrow_transfers.h"
#endif

namespace pl {
inline namespace PLIANT_ISA {
namespace {

using namespace mpm;

static_assert(particle_tile % lane_count == 0, "a pack of lanes never straddles two tiles");

/// A step uses half of each tile of particles, a pattern that the hardware prefetcher misses. So each particle
/// prefetches its share of what this model reads in a later tile. Prefetching it all at once would stall the pack.
template <class AnyLaw>
class Prefetch {
public:
    PL_HD Prefetch(const Particles& particles, Index first, TransferSets sets) {
        const Index place = first % particle_tile, later_tile = first - place + 2 * particle_tile;
        const bool with_velocity = !Liquid<AnyLaw> || sets.with_starts || sets.with_forces;
        const void* start = !Liquid<AnyLaw> ? static_cast<const void*>(particles.strain.address(later_tile))
                            : with_velocity ? static_cast<const void*>(particles.velocity.address(later_tile))
                                            : particles.cell.address(later_tile);
        bytes_ = most_bytes - (with_velocity ? 0 : sizeof(Vec3f));
        share_ = static_cast<const char*>(start) + place * bytes_;
    }

    PL_HD void operator()(std::size_t lane) const {
        for (Index at = 0; at < most_bytes; at += 64) {
            prefetch(share_, lane * bytes_ + at);
        }
    }

private:
    static constexpr Index most_bytes = (Liquid<AnyLaw> ? 0 : sizeof(Mat3f)) + 3 * sizeof(Vec3f) + sizeof(Cell) +
                                        (Plastic<AnyLaw> || Liquid<AnyLaw> ? 3 * sizeof(float) : 0);
    const char* share_;
    std::size_t bytes_;
};

/// The first and the last pass of a run of steps use the velocity and its gradient too.
PL_HD void prefetch_at_ends(const Particles& particles, Index first) {
    const Index place = first % particle_tile, later_tile = first - place + 2 * particle_tile;
    for (Index lane = place; lane < place + lane_count; ++lane) {
        prefetch(particles.velocity.address(later_tile), lane * sizeof(Vec3f));
        prefetch(particles.velocity_gradient.address(later_tile), lane * sizeof(Mat3f));
    }
}

/// Near colliders a pass uses the entries from the clearance to the contact impulse too, which are contiguous.
PL_HD void prefetch_for_contact(const Particles& particles, Index first) {
    constexpr Index bytes = 2 * sizeof(float) + 2 * sizeof(Vec3f);
    const Index place = first % particle_tile, later_tile = first - place + 2 * particle_tile;
    for (Index at = 0; at < lane_count * bytes; at += 64) {
        prefetch(particles.clearance.address(later_tile), place * bytes + at);
    }
    prefetch(particles.stuck.address(later_tile), 0);
}

/// The particles of one bin that share a SIMD register. At the two ends of a bin, the other lanes belong to other
/// threads and are neither read nor written: they hold copies of one of this bin's lanes.
template <class AnyLaw>
struct Pack {
    BinTransfers* transfers;
    TransferSets sets;
    const StepContext* context;
    Index bin;
    Cell origin;
    bool near_boundary;
    Index first; ///< The particle in lane 0.
    LaneRange own;

    template <class T>
    PL_HD auto load(const View<T>& view) const {
        Lanes parts[Components<T>::count];
        read(address(view), parts);
        if constexpr (Components<T>::rank == 0) {
            return parts[0];
        } else if constexpr (Components<T>::rank == 1) {
            return Vector3<Lanes>{parts[0], parts[1], parts[2]};
        } else {
            return Matrix3<Lanes>{
                {parts[0], parts[1], parts[2]}, {parts[3], parts[4], parts[5]}, {parts[6], parts[7], parts[8]}};
        }
    }

    PL_HD void store(const View<float>& view, const Lanes& value) const { write(address(view), {value}); }
    PL_HD void store(const View<Vec3f>& view, const Vector3<Lanes>& v) const { write(address(view), {v.x, v.y, v.z}); }
    PL_HD void store(const View<Mat3f>& view, const Matrix3<Lanes>& m) const {
        write(address(view), {m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y, m.z.z});
    }

    /// No pass writes a cell, so all the lanes may be read.
    PL_HD Vector3<Lanes> cell_in_tile(const View<Cell>& view) const {
        const std::int32_t* from = address(view);
        Vector3<Lanes> cells{load_lanes(from, origin.x), load_lanes(from + stride, origin.y),
                             load_lanes(from + 2 * stride, origin.z)};
        if (own.whole()) {
            return cells;
        }
        float found[3][lane_count];
        for (int axis = 0; axis < 3; ++axis) {
            store_lanes(found[axis], cells[axis]);
        }
        return {own.load(found[0]), own.load(found[1]), own.load(found[2])};
    }

    PL_HD Moments<Vector3<Lanes>> gather(const Stencil<Lanes>& stencil) const {
        return transfers->gather(stencil, sets, Prefetch<AnyLaw>(context->particles, first, sets));
    }
    PL_HD Moments<Vector3<Lanes>> gather(const Stencil<Lanes>& stencil, NodeMotion<Lanes>& start) const {
        return transfers->gather(stencil, start, sets, Prefetch<AnyLaw>(context->particles, first, sets));
    }

    PL_HD static bool any(const LaneMask& mask) { return any_lane(mask); }
    PL_HD bool near_colliders() const { return near_boundary; }

    /// Few particles are close to a collider, so they are handled one at a time.
    PL_HD void collide(const Lanes& ahead, const Vector3<Lanes>& place, ContactResult<Lanes>& result) const {
        float wanted[lane_count], from[3][lane_count], travel[3][lane_count], clearance[lane_count];
        store_lanes(wanted, ahead);
        store_lanes(clearance, result.clearance);
        for (int axis = 0; axis < 3; ++axis) {
            store_lanes(from[axis], place[axis]);
            store_lanes(travel[axis], result.travel[axis]);
        }
        for (int lane = own.begin(); lane < own.end(); ++lane) {
            if (wanted[lane] != 0) {
                const ContactResult<float> met = contact_on_cpu(*context, bin, first + lane, wanted[lane],
                                                                {from[0][lane], from[1][lane], from[2][lane]},
                                                                {travel[0][lane], travel[1][lane], travel[2][lane]});
                for (int axis = 0; axis < 3; ++axis) {
                    travel[axis][lane] = met.travel[axis];
                }
                clearance[lane] = met.clearance;
            }
        }
        result = {{load_lanes(travel[0]), load_lanes(travel[1]), load_lanes(travel[2])}, load_lanes(clearance)};
    }

private:
    static constexpr std::size_t stride = particle_tile;

    /// All the views have one size of tile, which is known here.
    template <class T>
    PL_HD auto* address(const View<T>& view) const {
        return view.address(0) + first / stride * (view.strides().tile_bytes / sizeof(float)) + first % stride;
    }

    template <std::size_t Count>
    PL_HD void read(const float* from, Lanes (&parts)[Count]) const {
        if (own.whole()) [[likely]] {
            PL_UNROLL
            for (std::size_t c = 0; c < Count; ++c) {
                parts[c] = load_lanes(from + c * stride);
            }
        } else {
            PL_UNROLL
            for (std::size_t c = 0; c < Count; ++c) {
                parts[c] = own.load(from + c * stride);
            }
        }
    }

    template <std::size_t Count>
    PL_HD void write(float* to, Lanes (&&parts)[Count]) const {
        if (own.whole()) [[likely]] {
            PL_UNROLL
            for (std::size_t c = 0; c < Count; ++c) {
                store_lanes(to + c * stride, parts[c]);
            }
        } else {
            PL_UNROLL
            for (std::size_t c = 0; c < Count; ++c) {
                own.store(to + c * stride, parts[c]);
            }
        }
    }
};

/// Pack number `pack` of a bin prefetches its share of the tile that the bin will write, and of the next bin's nodes.
PL_HD void prefetch_nodes(const Node* nodes, const Bin& next_bin, const Tile& out, bool is_halved, Index pack) {
    constexpr Index each = sizeof(Node) * lane_count, block_bytes = sizeof(Node) * block_nodes;
    const Index start = pack * each % sizeof(Tile);
    const Node* block = nodes + std::size_t{next_bin.blocks[start / block_bytes]} * block_nodes;
    for (Index at = 0; at < each; at += 64) {
        prefetch(&out, (is_halved ? start & ~block_bytes : start) + at);
        prefetch(block, start % block_bytes + at);
    }
}

/// Each constitutive model has a function of its own. One function with all of them would take minutes to compile.
template <class AnyLaw>
__attribute__((noinline, flatten)) Extremes pass_bin(const StepContext& context, Index b, const AnyLaw law,
                                                     BinTransfers& transfers, const Tile* out) {
    // Local copies: the compiler must assume that stores to particles and tiles change anything else.
    const Particles particles = context.particles;
    const Bin bin = context.grid.bins[b];
    const Body body = context.bodies[bin.body];
    PassParameters pass = context.control->pass;
    pass.thrust_kick = body.thrust.gain(context.control->time, pass.next_dt);
    pass.has_members = context.lagrangian.is_in(b);
    const bool near_boundary = context.boundary.is_near(b);

    if (near_boundary) {
        context.boundary.contacts.counts[b] = context.boundary.contacts.reserved[b];
    }
    const bool gathers = pass.previous_dt != 0;
    const TransferSets sets{gathers, gathers && scatters_forces<AnyLaw>(body, pass.previous),
                            scatters_forces<AnyLaw>(body, pass.next)};
    const bool is_halved = sets.with_forces && hands_on(context.grid, b);
    const Bin& next_bin = context.grid.bins[min(b + 1, context.grid.bin_count - 1)];
    if (gathers) {
        transfers.load(context.grid, bin, sets.with_starts);
    }

    ParticleExtremes<Lanes> observed;
    for (Index first = bin.begin / lane_count * lane_count; first < bin.end; first += lane_count) {
        const auto begin = static_cast<int>(max(first, bin.begin) - first);
        const auto end = static_cast<int>(min(first + lane_count, bin.end) - first);
        prefetch_nodes(context.grid.nodes, next_bin, out[0], is_halved, first / lane_count);
        if (sets.with_forces) {
            prefetch_nodes(context.grid.starts, next_bin, out[1], is_halved, first / lane_count);
        }
        if (!gathers || pass.next_dt == 0) [[unlikely]] {
            prefetch_at_ends(particles, first);
        }
        if (near_boundary) {
            prefetch_for_contact(particles, first);
        }
        Deposit<Lanes> deposit =
            pass_particles(Pack<AnyLaw>{&transfers, sets, &context, b, bin.origin, near_boundary, first, {begin, end}},
                           particles, body, law, pass, observed);
        if (pass.next_dt != 0) {
            transfers.scatter(deposit, begin, end, sets, Prefetch<AnyLaw>(particles, first, sets));
        }
    }
    return {largest_lane(observed.rate), 0, largest_lane(observed.reach), largest_lane(observed.speed),
            failure_code(bin.body, largest_lane(observed.crushed) > 0, largest_lane(observed.torn) > 0)};
}

__attribute__((flatten)) Extremes pass_bins(const StepContext& context, TileRing tiles, Index begin, Index end) {
    [[maybe_unused]] const FlushSubnormals flush;
    BinTransfers transfers;
    Extremes extremes;
    for (Index b = begin; b < end; ++b) {
        extremes = merge(extremes, visit_inline(context.bodies[context.grid.bins[b].body].law, [&](const auto& law) {
                             return pass_bin(context, b, at_time(law, context.control->time), transfers, tiles[b]);
                         }));
        if (const PassParameters& pass = context.control->pass; pass.next_dt != 0) {
            const bool with_forces = pass.next.scatters_forces(context.bodies[context.grid.bins[b].body]);
            transfers.move_to(tiles[b], with_forces, with_forces && hands_on(context.grid, b));
        }
    }
    return extremes;
}

/// One block's nodes, as what its bins have scattered to one of their tiles.
struct BlockTotals {
    Quads sums[block_nodes / quad_count] = {};

    PL_HD void add(const GridView& grid, Index block, TileRing tiles, int tile, bool with_forces) {
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1]; ++l) {
            if (with_forces && grid.links[l] % 2 != 0 && hands_on(grid, grid.links[l] / 8)) {
                continue;
            }
            const auto* part =
                reinterpret_cast<const Quads*>(tiles[grid.links[l] / 8][tile].octants[grid.links[l] % 8]);
            PL_UNROLL
            for (int n = 0; n < block_nodes / quad_count; ++n) {
                sums[n] += part[n];
            }
        }
    }

    PL_HD NodeMotion<Lanes> lanes(int n) const {
        return from_quads(sums[n], sums[n + 1 % slot_count], sums[n + 2 % slot_count], sums[n + 3 % slot_count]);
    }
};

PL_HD void store_nodes(Node* nodes, Index block, int n, const NodeMotion<Lanes>& motion) {
    FourQuads quads = to_quads(motion.velocity, motion.mass);
    for (int slot = 0; slot < slot_count; ++slot) {
        reinterpret_cast<Quads*>(nodes + std::size_t{block} * block_nodes)[n + slot] = quads.rows[slot];
    }
}

__attribute__((flatten)) Extremes pass_blocks(const StepContext& context, TileRing tiles, const Index* blocks,
                                              Index count) {
    [[maybe_unused]] const FlushSubnormals flush;
    const GridView grid = context.grid;
    const PassParameters pass = context.control->pass;
    Lanes speed(0.0F);
    for (const Index* block = blocks; block != blocks + count; ++block) {
        const bool with_forces = pass.next.scatters_forces(context.bodies[grid.first_bin(*block).body]);
        const bool is_final = !context.multi_field.has_copies(*block);
        BlockTotals momenta;
        momenta.add(grid, *block, tiles, 0, with_forces);
        for (int n = 0; n < block_nodes / quad_count; n += slot_count) {
            NodeMotion<Lanes> sum = momenta.lanes(n), motion = node_motion(sum.velocity, sum.mass, pass);
            speed = is_final ? max(speed, dot(motion.velocity, motion.velocity)) : speed;
            store_nodes(grid.nodes, *block, n, motion);
        }
        if (with_forces) {
            BlockTotals forces;
            forces.add(grid, *block, tiles, 1, true);
            for (int n = 0; n < block_nodes / quad_count; n += slot_count) {
                NodeMotion<Lanes> sum = momenta.lanes(n), force = forces.lanes(n);
                store_nodes(grid.starts, *block, n,
                            node_start(sum.velocity, sum.mass, force.velocity, force.mass, pass));
            }
        }
    }
    return {.speed = largest_lane(speed)};
}

} // namespace

extern const CpuKernels mpm_kernels{pass_bins, pass_blocks};

} // namespace PLIANT_ISA
} // namespace pl
