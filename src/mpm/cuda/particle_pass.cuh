// The fused particle pass on a GPU: one thread block for each bin, one thread for each particle.
//
// The bin's tile of velocities is loaded into shared memory once. Each warp then sums its particles' deposits cell by
// cell, in registers, and adds each cell's sum to a second, fixed-point tile there. That tile goes to the grid at the
// end. At 8 particles a cell this is 14 shared and under 2 global additions a particle, where a plain scatter has 108.
#pragma once

#include "mpm/boundary/particle_contact.h"
#include "mpm/cuda/fixed_point.cuh"
#include "mpm/stepper.h"
#include "mpm/transfer/transfer.h"
#include "pliant/exec/cuda/scan.cuh"

namespace pl::mpm {

constexpr unsigned particle_threads = 128;

/// A Node that has no constructor, as shared memory requires, and moves in one 16-byte access.
__device__ inline float4 to_float4(const Vec3f& xyz, float w) {
    return make_float4(xyz.x, xyz.y, xyz.z, w);
}

__device__ inline Vec3f xyz_of(const float4& v) {
    return {v.x, v.y, v.z};
}

struct SharedTile {
    /// 67 rather than 64 between sheets, so that the three sheets of a stencil fall in different banks.
    static constexpr int sheet = tile_side * tile_side + 3, slots = tile_side * sheet;

    __device__ static int slot(int tile_node) { return tile_node / 64 * sheet + tile_node % 64; }

    float velocities[3][tile_nodes]; // With the masses too, it would not fit in 48 KiB.
    SharedSums<slots> sums[8];
    /// Each thread's channels: those at the first node, then each row of the slope with that axis's fraction.
    float4 deposits[4][particle_threads];
};

struct StencilNodes {
    const SharedTile* tile;
    int first;
    Vec3f fraction;

    PL_HD Vec3f node(int n) const {
        return {tile->velocities[0][first + n], tile->velocities[1][first + n], tile->velocities[2][first + n]};
    }
    PL_HD float weight(int axis, int node) const { return spline_weight(node, fraction[axis]); }
};

/// One copy serves every law, and keeps its registers out of their loops.
__device__ __noinline__ inline ContactResult<float> contact_on_gpu(const StepContext& context, Index particle,
                                                                   float ahead, Vec3f place, Vec3f travel) {
    return ParticleContact::resolve(context, blockIdx.x, particle, ahead, place, travel);
}

/// One thread's access to its particle. A warp's 32 particles are one tile of the subfield, so each access is one line.
template <bool Heavy>
struct ThreadPort {
    const SharedTile* tile;
    const StepContext* context;
    const Index* blocks;
    Cell origin;
    bool near_boundary;
    Index particle;

    template <class T>
    PL_HD T load(const View<T>& view) const {
        return view.load_strided(particle, particle_tile);
    }

    template <class T>
    PL_HD void store(const View<T>& view, const T& value) const {
        view.store_strided(particle, particle_tile, value);
    }

    PL_HD Vec3f cell_in_tile(const View<Cell>& view) const { return cast<float>(load(view) - origin); }

    PL_HD Moments<Vec3f> gather(const Stencil<float>& stencil) const {
        return gather_moments<Vec3f>(StencilNodes{tile, static_cast<int>(stencil.tile_index()), stencil.fraction});
    }

    /// There is no room for the starts in shared memory, but a warp's particles read the same few from the cache.
    PL_HD Moments<Vec3f> gather(const Stencil<float>& stencil, NodeMotion<float>& start) const {
        const NodesInBlocks starts{context->grid.starts, blocks, cast<std::int32_t>(stencil.first), stencil.fraction};
        Node sum;
#ifdef __CUDA_ARCH__
#pragma unroll 1 // All 27 loads at once would take more registers than all the rest.
#endif
        for (int sheet = 0; sheet < 3; ++sheet) {
            sum = sum + starts.weight(0, sheet) * gather_sheet<Node>(starts, tile_index({sheet, 0, 0})).sum;
        }
        start = {sum.xyz, sum.w};
        return gather(stencil);
    }

    PL_HD static bool any(bool condition) { return condition; }
    PL_HD bool near_colliders() const { return Heavy && near_boundary; }

    PL_HD void collide([[maybe_unused]] float ahead, [[maybe_unused]] const Vec3f& place,
                       [[maybe_unused]] ContactResult<float>& result) const {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__) // It never runs in nvcc's pass for the host.
        result = contact_on_gpu(*context, particle, ahead, place, result.travel);
#endif
    }
};

/// The warp reduction. Lanes change roles: lane n < 27 stands for node n of a stencil, and sums over the particles of
/// one cell after another. That takes a third of the instructions of shuffling 108 numbers down a tree, and all 27
/// lanes then make their atomics at once, on distinct nodes. `first_node` is negative in a lane with no particle.
__device__ __forceinline__ void scatter_warp(SharedTile& shared, int first_node, const Vec3f& fraction,
                                             const AffineChannels<float>& channels, int first_channel,
                                             const FixedScale& scale) {
    shared.deposits[0][threadIdx.x] = to_float4(channels.xyz, channels.w);
    shared.deposits[1][threadIdx.x] = to_float4(channels.slope.x, fraction.x);
    shared.deposits[2][threadIdx.x] = to_float4(channels.slope.y, fraction.y);
    shared.deposits[3][threadIdx.x] = to_float4(channels.slope.z, fraction.z);
    const auto lane = static_cast<int>(lane_index());
    const Cell node{lane / 9, lane / 3 % 3, lane % 3};
    const unsigned warp_start = threadIdx.x - lane_index();
    __syncwarp(); // The deposits are written.
    for (unsigned pending = __ballot_sync(whole_warp, first_node >= 0); pending != 0;) {
        const int cell = __shfl_sync(whole_warp, first_node, __ffs(static_cast<int>(pending)) - 1);
        const unsigned group = __ballot_sync(whole_warp, first_node == cell);
        pending &= ~group;
        if (lane < 27) {
            Node sum;
            for (unsigned rest = group; rest != 0; rest &= rest - 1) {
                const unsigned from = warp_start + static_cast<unsigned>(__ffs(static_cast<int>(rest)) - 1);
                const float4 base = shared.deposits[0][from], x = shared.deposits[1][from];
                const float4 y = shared.deposits[2][from], z = shared.deposits[3][from];
                const float weight =
                    spline_weight(node.x, x.w) * spline_weight(node.y, y.w) * spline_weight(node.z, z.w);
                sum = sum +
                      weight * Node{xyz_of(base) + cast<float>(node) * Mat3f{xyz_of(x), xyz_of(y), xyz_of(z)}, base.w};
            }
            const int slot = SharedTile::slot(cell + tile_index(node));
            for (int channel = 0; channel < 4; ++channel) {
                shared.sums[first_channel + channel].add(slot, scale.encode(sum, channel));
            }
        }
    }
    __syncwarp(); // They are read, and may be written again.
}

template <bool Heavy, class AnyLaw>
__device__ __forceinline__ ParticleExtremes<float> pass_bin(const StepContext& context, const Bin& bin,
                                                            const Body& body, const AnyLaw& law,
                                                            const PassParameters& pass, SharedTile& shared) {
    const FixedScale scale(pass);
    const bool near_boundary = context.boundary.is_near(blockIdx.x);
    ParticleExtremes<float> observed;
    // The loop's condition is the same throughout a warp, as its ballots need.
    for (Index i = bin.begin / warp_size * warp_size + threadIdx.x; i - lane_index() < bin.end; i += particle_threads) {
        int first_node = -1;
        Deposit<float> deposit{};
        if (i >= bin.begin && i < bin.end) {
            deposit = pass_particles(ThreadPort<Heavy>{&shared, &context, context.grid.bins[blockIdx.x].blocks,
                                                       bin.origin, near_boundary, i},
                                     context.particles, body, law, pass, observed);
            first_node = static_cast<int>(deposit.stencil.tile_index());
        }
        if (pass.next_dt != 0) {
            scatter_warp(shared, first_node, deposit.stencil.fraction, deposit.momentum, 0, scale);
            if (scatters_forces<AnyLaw>(body, pass.next)) {
                scatter_warp(shared, first_node, deposit.stencil.fraction, deposit.forces, 4, scale);
            }
        }
    }
    return observed;
}

/// Calls visit(block, node of the block, node of the tile) for this thread's share of the tile.
template <class Visit>
__device__ void for_each_tile_node(const Bin& bin, const Visit& visit) {
    for (auto i = static_cast<int>(threadIdx.x); i < tile_nodes; i += particle_threads) {
        const int octant = i / block_nodes, n = i % block_nodes;
        visit(bin.blocks[octant], n, tile_index(octant_offset(octant) + block_offset(n)));
    }
}

__device__ inline void report(const ParticleExtremes<float>& observed, Index body, Extremes& seen) {
    const Extremes mine{observed.rate, 0, observed.reach, observed.speed,
                        failure_code(body, observed.crushed > 0, observed.torn > 0)};
    const Extremes found = warp_reduce(mine, [](const Extremes& a, const Extremes& b) { return merge(a, b); });
    if (lane_index() == 0) {
        atomic_raise(&seen.rate, found.rate);
        atomic_raise(&seen.reach, found.reach);
        atomic_raise(&seen.particle_speed, found.particle_speed);
        if (found.failure != no_failure) {
            atomicMin(&seen.failure, found.failure);
        }
    }
}

} // namespace pl::mpm
