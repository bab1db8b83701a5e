// The scatter on a GPU. A warp sums its particles' deposits cell by cell, in registers, and adds each cell's sum to
// fixed-point sums in shared memory. Those go to the grid at the end. At 8 particles a cell this is 14 shared and under
// 2 global additions a particle, where a plain scatter has 108.
#pragma once

#include "mpm/cuda/fixed_point.cuh"
#include "mpm/transfer/transfer.h"
#include "pliant/exec/cuda/scan.cuh"

namespace pl::mpm {

constexpr unsigned particle_threads = 128;

/// The deposits of some particles of one cell, where all the lanes of their warp can read them. Nothing in shared
/// memory may have a constructor.
struct StagedDeposits {
    static constexpr int most = 8;

    /// For the momentum and then the forces, each component at the first node, and its slopes along x, y and z.
    float4 channels[most][6];
    float4 along_x[most]; ///< The three weights, and the forces' fourth channel.
    float4 along_y[most], along_z[most];

    /// The inner loop: adds a lane's share of particle `p`. See BinScatter for its `role`.
    template <int Sets>
    __device__ __forceinline__ void add_to(int p, const Cell& role, Node (&sums)[Sets]) const {
        const auto pick = [](const float4& three, int n) { return reinterpret_cast<const float*>(&three)[n]; };
        const float4 x = along_x[p];
        const float across = pick(along_y[p], role.y) * pick(along_z[p], role.z);
        const float own = across * pick(along_x[p], role.x);
        PL_UNROLL
        for (int set = 0; set < Sets; ++set) {
            const float4 channel = channels[p][3 * set + role.x];
            const float near =
                across * (channel.x + static_cast<float>(role.y) * channel.z + static_cast<float>(role.z) * channel.w);
            const float middle = near + across * channel.y, far = middle + across * channel.y;
            sums[set] = sums[set] + Node{{x.x * near, x.y * middle, x.z * far}, set == 0 ? own : own * x.w};
        }
    }
};

/// A bin's particles drift together, so they seldom reach both ends of their tile. The sums therefore leave out one
/// sheet of nodes on each axis, which saves a third of their memory. A stencil that reaches it goes to the grid.
struct SharedScatter {
    static constexpr int side = tile_side - 1, nodes = side * side * side;

    PL_HD static int index(const Cell& node) { return (node.x * side + node.y) * side + node.z; }

    __device__ Cell corner() const { return {first_node[0], first_node[1], first_node[2]}; }

    int first_node[3]; ///< Of the sums, in the tile.
    StagedDeposits staged[particle_threads / warp_size];
    /// For the momentum and the forces: three channels for each node, and then the fourth channels.
    SharedSums<4 * nodes> sums[2];
};

/// In the warp reduction a lane stands for one component of three nodes along x, and for the fourth channel of one of
/// them. The x of its `role` picks both. Each particle has worked out its own weights.
class BinScatter {
public:
    /// The block must synchronise before the first `add`, and between the last and `finish`.
    __device__ BinScatter(SharedScatter& shared, const StepContext& context, Index bin, const PassParameters& pass,
                          BlockSums* grid)
        : shared_(&shared), bins_(context.grid.bins), bin_(bin), grid_(grid), scale_(pass) {
        if (threadIdx.x < warp_size) {
            choose_corner(context.particles, bins_[bin_]);
        }
        for (auto i = static_cast<int>(threadIdx.x); i < 4 * SharedScatter::nodes; i += particle_threads) {
            shared.sums[0].clear(i);
            shared.sums[1].clear(i);
        }
    }

    /// `Sets` is 1 for the momentum alone, and 2 with the forces. All the particles have this mass.
    template <int Sets>
    __device__ __forceinline__ void add(bool has_particle, const Deposit<float>& deposit, float mass) const {
        const unsigned thread = thread_index(), lane = thread % warp_size, active = min(lane, 26U);
        StagedDeposits& staged = shared_->staged[thread / warp_size];
        const Cell role = cast<std::int32_t>(Vector3<unsigned>{active % 3, active / 9, active / 3 % 3});
        const int own_cell = has_particle ? cell_of(cast<std::int32_t>(deposit.stencil.first)) : -1;
        const Vec3f& fraction = deposit.stencil.fraction;
        const float4 along_x = weights(fraction.x, deposit.forces.w), along_y = weights(fraction.y, 0),
                     along_z = weights(fraction.z, 0);
        for (unsigned pending = __ballot_sync(whole_warp, has_particle); pending != 0;) {
            const int cell = __shfl_sync(whole_warp, own_cell, __ffs(static_cast<int>(pending)) - 1);
            const unsigned group = __ballot_sync(whole_warp, own_cell == cell);
            pending &= ~group;
            int rank = own_cell == cell ? __popc(group & ((1U << lane) - 1)) : -1;
            Node sums[Sets];
            for (int left = __popc(group); left > 0; left -= StagedDeposits::most, rank -= StagedDeposits::most) {
                if (rank >= 0 && rank < StagedDeposits::most) {
                    stage(deposit.momentum, staged.channels[rank]);
                    if constexpr (Sets == 2) {
                        stage(deposit.forces, staged.channels[rank] + 3);
                    }
                    staged.along_x[rank] = along_x;
                    staged.along_y[rank] = along_y;
                    staged.along_z[rank] = along_z;
                }
                __syncwarp(); // They are written.
                PL_UNROLL
                for (int p = 0; p < StagedDeposits::most; ++p) {
                    staged.add_to(p, role, sums);
                    if (p + 1 == left) {
                        break;
                    }
                }
                __syncwarp(); // They are read, and may be written again.
            }
            sums[0].w *= mass;
            if (lane < 27) {
                add_cell(cell, role, sums);
            }
        }
    }

    __device__ void finish() const {
        constexpr int side = SharedScatter::side;
        for (auto n = static_cast<int>(threadIdx.x); n < SharedScatter::nodes; n += particle_threads) {
            const Cell node = shared_->corner() + Cell{n / (side * side), n / side % side, n % side};
            for (int channel = 0; channel < 8; ++channel) {
                const int at = channel % 4 < 3 ? 3 * n + channel % 4 : 3 * SharedScatter::nodes + n;
                if (const Fixed total = shared_->sums[channel / 4].total(at); total != 0) {
                    atomicAdd(in_grid(node, channel), total);
                }
            }
        }
    }

private:
    /// Hides that it never changes, or all that follows from it would hold registers throughout the particles' update.
    __device__ static unsigned thread_index() {
        unsigned thread = threadIdx.x;
        asm volatile("" : "+r"(thread));
        return thread;
    }

    /// By a vote of some particles, which the golden ratio spreads over the bin. It cannot change the result.
    __device__ void choose_corner(const Particles& particles, const Bin& bin) const {
        const auto sample = static_cast<Index>(std::uint64_t{lane_index() * 0x9E3779B9U} * (bin.end - bin.begin) >> 32);
        const Vec3f place = particles.place_in_tile(bin.begin + sample, bin.origin) - splat(float{tile_center});
        PL_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const int high = __popc(__ballot_sync(whole_warp, place[axis] > tile_reach - 1));
            const int low = __popc(__ballot_sync(whole_warp, place[axis] < 1 - tile_reach));
            if (threadIdx.x == 0) {
                shared_->first_node[axis] = high > low ? 1 : 0;
            }
        }
    }

    /// The index of a stencil's first node in the sums. If the stencil does not fit there, tile_nodes + its tile_index.
    __device__ int cell_of(const Cell& first) const {
        const Cell from_corner = first - shared_->corner();
        const auto wrapped = cast<unsigned>(from_corner);
        const bool fits = max(max(wrapped.x, wrapped.y), wrapped.z) <= SharedScatter::side - 3;
        return fits ? SharedScatter::index(from_corner) : tile_nodes + tile_index(first);
    }

    __device__ static float4 weights(float fraction, float fourth) {
        return make_float4(spline_weight(0, fraction), spline_weight(1, fraction), spline_weight(2, fraction), fourth);
    }

    __device__ static void stage(const AffineChannels<float>& channels, float4* to) {
        PL_UNROLL
        for (int c = 0; c < 3; ++c) {
            to[c] = make_float4(channels.xyz[c], channels.slope.x[c], channels.slope.y[c], channels.slope.z[c]);
        }
    }

    template <int Sets>
    __device__ __forceinline__ void add_cell(int cell, const Cell& role, const Node (&sums)[Sets]) const {
        if (cell < SharedScatter::nodes) [[likely]] {
            constexpr int sheet = SharedScatter::side * SharedScatter::side;
            const int n = cell + SharedScatter::index({0, role.y, role.z});
            PL_UNROLL
            for (int set = 0; set < Sets; ++set) {
                PL_UNROLL
                for (int i = 0; i < 3; ++i) {
                    shared_->sums[set].add(3 * (n + i * sheet) + role.x, scale_.encode(sums[set], i));
                }
                shared_->sums[set].add(3 * SharedScatter::nodes + n + role.x * sheet, scale_.encode(sums[set], 3));
            }
            return;
        }
        const Cell row{cell / (tile_side * tile_side) % tile_side, cell / tile_side % tile_side + role.y,
                       cell % tile_side + role.z};
        PL_UNROLL
        for (int n = 0; n < 4 * Sets; ++n) {
            const int set = n / 4, i = n % 4;
            atomicAdd(in_grid(row + Cell{i < 3 ? i : role.x, 0, 0}, 4 * set + (i < 3 ? role.x : 3)),
                      scale_.encode(sums[set], i));
        }
    }

    __device__ Fixed* in_grid(const Cell& node, int channel) const {
        return &grid_[bins_[bin_].blocks[octant_of(node)]].channels[channel][block_index(node)];
    }

    SharedScatter* shared_;
    const Bin* bins_;
    Index bin_;
    BlockSums* grid_;
    FixedScale scale_;
};

} // namespace pl::mpm
