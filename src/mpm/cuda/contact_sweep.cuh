// A sweep over the contact points on a GPU: one thread block for each bin that has room for any. There are few enough
// points for each to add its 27 nodes to the grid's fixed-point sums itself.
#pragma once

#include "mpm/boundary/contact_solver.h"
#include "mpm/cuda/fixed_point.cuh"
#include "pliant/exec/cuda/scan.cuh"

namespace pl::mpm {

struct GridPort {
    const Node* nodes;
    const Index *listed_blocks, *blocks; ///< The bin's, among `nodes` and among `sums`.
    BlockSums* sums;
    FixedScale scale;

    PL_HD Moments<Node> gather(const Stencil<float>& stencil) const {
        return gather_blocks(nodes, listed_blocks, stencil);
    }

    PL_HD void scatter([[maybe_unused]] const Stencil<float>& stencil,
                       [[maybe_unused]] const AffineChannels<float>& channels) const {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__) // It never runs in nvcc's pass for the host.
        for (int n = 0; n < 27; ++n) {
            const Cell step{n / 9, n / 3 % 3, n % 3}, node = cast<std::int32_t>(stencil.first) + step;
            const float weight = spline_weight(step.x, stencil.fraction.x) * spline_weight(step.y, stencil.fraction.y) *
                                 spline_weight(step.z, stencil.fraction.z);
            const Node part = weight * Node{channels.xyz + cast<float>(step) * channels.slope, channels.w};
            BlockSums& block = sums[blocks[octant_of(node)]];
            for (int channel = 0; channel < 4; ++channel) {
                // The weight of the points is a count, and far larger than a mass.
                if (const Fixed value = scale.encode({part.xyz, part.w / count_scale}, channel); value != 0) {
                    atomicAdd(&block.channels[channel][block_index(node)], value);
                }
            }
        }
#endif
    }

    static constexpr float count_scale = 1024;
};

} // namespace pl::mpm
