// The GPU sums mass and momentum as 64-bit integers, so that the order in which atomics land cannot change the result.
#pragma once

#include "mpm/step_control.h"

#include <cuda_runtime.h>

namespace pl::mpm {

/// Two's complement, in the type that atomicAdd takes.
using Fixed = unsigned long long;

/// A cell of the densest material is 2^50, and so is its momentum at the speed limit. A node can hold 8,192 times that.
class FixedScale {
public:
    __device__ explicit FixedScale(const PassParameters& pass) : momentum_(unit / pass.speed_limit) {}

    /// Channels 0 to 2 are momentum, and 3 is mass.
    __device__ Fixed encode(const Node& node, int channel) const {
        return static_cast<Fixed>(__float2ll_rn(channel < 3 ? momentum_ * node.xyz[channel] : unit * node.w));
    }

    __device__ Node decode(const Fixed (&sums)[4]) const {
        const auto real = [&](int channel) { return static_cast<float>(static_cast<long long>(sums[channel])); };
        return {Vec3f{real(0), real(1), real(2)} / momentum_, real(3) / unit};
    }

private:
    static constexpr float unit = 0x1p50F;
    float momentum_;
};

/// What has been scattered to one block of the grid. The grid pass clears it again.
struct BlockSums {
    Fixed channels[8][block_nodes]; ///< Those of the momentum, and then those of the forces.

    /// Reads four channels of a node, and clears them.
    __device__ Node take(int first, Index n, const FixedScale& scale) {
        const Fixed found[4] = {channels[first][n], channels[first + 1][n], channels[first + 2][n],
                                channels[first + 3][n]};
        for (int c = 0; c < 4 && (found[0] | found[1] | found[2] | found[3]) != 0; ++c) {
            channels[first + c][n] = 0;
        }
        return scale.decode(found);
    }
};

/// Fixed-point sums in shared memory, which has no 64-bit atomic addition: there it is a compare-and-swap loop.
/// Adding the two halves, and the carry out of the low one, gives the same total in any order.
template <int Count>
struct SharedSums {
    unsigned low[Count], high[Count];

    __device__ void clear(int i) { low[i] = high[i] = 0; }
    __device__ Fixed total(int i) const { return Fixed{high[i]} << 32 | low[i]; }

    __device__ void add(int i, Fixed value) {
        const auto low_half = static_cast<unsigned>(value);
        const unsigned carry = atomicAdd(&low[i], low_half) > ~low_half ? 1 : 0;
        atomicAdd(&high[i], static_cast<unsigned>(value >> 32) + carry);
    }
};

} // namespace pl::mpm
