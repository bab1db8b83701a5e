// The fused particle pass on a GPU: one thread block for each bin, one thread for each particle.
//
// The bin's tile of velocities is loaded into shared memory once. scatter.cuh has the way back to the grid.
#pragma once

#include "mpm/boundary/particle_contact.h"
#include "mpm/cuda/scatter.cuh"
#include "mpm/stepper.h"
#include "mpm/transfer/transfer.h"
#include "pliant/exec/cuda/scan.cuh"

namespace pl::mpm {

struct SharedTile {
    float velocities[3][tile_nodes];
    SharedScatter scatter;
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
__device__ __noinline__ inline ContactResult<float>
contact_on_gpu(const StepContext& context, Index bin, Index particle, float ahead, Vec3f place, Vec3f travel) {
    return ParticleContact::resolve(context, bin, particle, ahead, place, travel);
}

/// One thread's access to its particle. A warp's 32 particles are one tile of the subfield, so each access is one line.
template <bool Heavy>
struct ThreadPort {
    const SharedTile* tile;
    const StepContext* context;
    Index bin;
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
        const NodesInBlocks starts{context->grid.starts, context->grid.bins[bin].blocks,
                                   cast<std::int32_t>(stencil.first), stencil.fraction};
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
        result = contact_on_gpu(*context, bin, particle, ahead, place, result.travel);
#endif
    }
};

template <bool Heavy, class AnyLaw>
__device__ __forceinline__ ParticleExtremes<float>
pass_bin(const StepContext& context, Index b, const Bin& bin, const Body& body, const AnyLaw& law,
         const PassParameters& pass, const SharedTile& shared, const BinScatter& scatter) {
    const bool near_boundary = context.boundary.is_near(b);
    ParticleExtremes<float> observed;
    // The loop's condition is the same throughout a warp, as its ballots need.
    for (Index i = bin.begin / warp_size * warp_size + threadIdx.x; i - lane_index() < bin.end; i += particle_threads) {
        const bool has_particle = i >= bin.begin && i < bin.end;
        Deposit<float> deposit{};
        if (has_particle) {
            deposit = pass_particles(ThreadPort<Heavy>{&shared, &context, b, bin.origin, near_boundary, i},
                                     context.particles, body, law, pass, observed);
        }
        if (pass.next_dt != 0 && scatters_forces<AnyLaw>(body, pass.next)) {
            scatter.add<2>(has_particle, deposit, body.mass);
        } else if (pass.next_dt != 0) {
            scatter.add<1>(has_particle, deposit, body.mass);
        }
    }
    return observed;
}

__device__ inline void load_velocities(const Node* nodes, const Bin& bin, SharedTile& shared) {
    for (auto i = static_cast<int>(threadIdx.x); i < tile_nodes; i += particle_threads) {
        const int octant = i / block_nodes, n = i % block_nodes;
        const Node node = nodes[std::size_t{bin.blocks[octant]} * block_nodes + n];
        for (int axis = 0; axis < 3; ++axis) {
            shared.velocities[axis][tile_index(octant_offset(octant) + block_offset(n))] = node.xyz[axis];
        }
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
