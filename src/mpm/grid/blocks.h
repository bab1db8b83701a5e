// The layout of the sparse grid.
//
// Nodes come in blocks of 4x4x4. Particles are sorted into bins: those of one body whose stencils start within the same
// 4x4x4 cells. A bin's tile is the 8x8x8 nodes of eight blocks, placed so that the stencils have one spare node on
// every side (Wang et al. 2020). Particles can therefore drift a cell or more before they must be sorted again. Each
// body belongs to a velocity field, and each field has blocks of its own: a copy for each Side.
#pragma once

#include "mpm/multifield/side.h"
#include "mpm/particles/particles.h"

namespace pl::mpm {

constexpr int block_side = 4, block_nodes = 64;
constexpr int tile_side = 8, tile_nodes = 512;

/// A stencil fits in the tile while its particle is within `tile_reach` of `tile_center`, on every axis.
constexpr float tile_center = 3.5F, tile_reach = 3;

/// Four channels that transfers treat alike: momentum and mass in the scatter, velocity and mass after the grid update.
struct alignas(16) Node {
    Vec3f xyz;
    float w = 0;

    PL_HD friend Node operator+(const Node& a, const Node& b) { return {a.xyz + b.xyz, a.w + b.w}; }
    PL_HD friend Node operator*(float s, const Node& a) { return {s * a.xyz, s * a.w}; }
};

struct Bin {
    Cell origin; ///< The tile's first node.
    Index body, field;
    Index begin, end; ///< Its particles.
    Index blocks[8];  ///< By octant of the tile: 4 x + 2 y + z.
    Side side{};
};

/// Node n of a block is at this offset from the block's first node.
PL_HD Cell block_offset(int n) {
    return {n >> 4, n >> 2 & 3, n & 3};
}

PL_HD Cell octant_offset(int octant) {
    return block_side * Cell{octant >> 2, octant >> 1 & 1, octant & 1};
}

/// The octant that holds a node of a tile, and the node's number in that block.
PL_HD int octant_of(const Cell& node) {
    return (node.x & 4) | (node.y & 4) >> 1 | (node.z & 4) >> 2;
}
PL_HD int block_index(const Cell& node) {
    return (node.x & 3) << 4 | (node.y & 3) << 2 | (node.z & 3);
}

PL_HD int tile_index(const Cell& node) {
    return (node.x * tile_side + node.y) * tile_side + node.z;
}

struct GridView {
    Index bin_count, block_count;
    const Bin* bins;
    /// The bins that share block b are listed in `links`, from first_link[b] up to first_link[b + 1]. Each link says
    /// that the block is octant (link % 8) of bin (link / 8).
    const Index* first_link;
    const Index* links;
    Node* nodes; ///< 64 for each block
    /// For the same nodes, the velocity at the start of the time step and the mean dilation. A block has these only if
    /// its bodies scatter their forces.
    Node* starts;

    struct Range {
        Index first, end;
    };

    /// The bins of a body that have this origin, or one of the `places` from it on along z. Bins are in the order of
    /// their bodies, and then of their origins.
    PL_HD Range bins_at(Index body, const Cell& origin, int places = 1) const {
        const auto reached = [&](Index b) {
            const Cell& own = bins[b].origin;
            return bins[b].body != body ? bins[b].body > body
                   : own.x != origin.x  ? own.x > origin.x
                   : own.y != origin.y  ? own.y > origin.y
                                        : own.z >= origin.z;
        };
        const auto is_within = [&](const Bin& bin) {
            const Cell step = bin.origin - origin;
            return bin.body == body && step.x == 0 && step.y == 0 && step.z < places * block_side;
        };
        Range range{first_where(bin_count, reached), 0};
        for (range.end = range.first; range.end < bin_count && is_within(bins[range.end]);) {
            ++range.end;
        }
        return range;
    }

    PL_HD Index bin_of(Index particle) const {
        return first_where(bin_count, [&](Index b) { return bins[b].end > particle; });
    }

    PL_HD const Bin& first_bin(Index block) const { return bins[links[first_link[block]] / 8]; }
    /// The blocks of a block's field that are at its place, one for each side. Blocks are in the order of their places,
    /// then of their fields, and then of their sides.
    PL_HD Range copies_of(Index block) const {
        const auto is_copy = [&](Index other) {
            return other < block_count && first_bin(other).field == first_bin(block).field &&
                   block_origin(other) == block_origin(block);
        };
        Range range{block, block + 1};
        while (is_copy(range.first - 1)) {
            --range.first;
        }
        while (is_copy(range.end)) {
            ++range.end;
        }
        return range;
    }
    /// Where a node of a bin's tile is among the nodes.
    PL_HD static std::size_t node_index(const Index* blocks, const Cell& node) {
        return std::size_t{blocks[octant_of(node)]} * block_nodes + block_index(node);
    }

    PL_HD Cell block_origin(Index block) const {
        const Index link = links[first_link[block]];
        return bins[link / 8].origin + octant_offset(static_cast<int>(link % 8));
    }
};

} // namespace pl::mpm
