// The points at which colliders, supports and loads act on particles. Lengths are in cells.
//
// A point rides on a particle, at the end of a lever r. So its velocity is v + C r, from that particle's own nodes, and
// an impulse there goes to the same nodes with the same weights. That conserves momentum and angular momentum, and puts
// a boundary condition where the surface is, wherever the nodes are.
#pragma once

#include "mpm/boundary/proxy_view.h"
#include "mpm/grid/blocks.h"

namespace pl::mpm {

struct ContactPoint {
    enum Kind : std::uint8_t {
        coulomb = 0, ///< It pushes, with friction.
        bonded = 1,  ///< It has the collider's velocity.
        mirror = 2,  ///< It has that along the normal.
        support,     ///< It has that on each axis on which `normal` is 1.
        load,        ///< Its impulse is given.
    };

    Vec3f place; ///< Of the particle, in its bin's tile.
    Vec3f lever, normal;
    Vec3f velocity; ///< That the collider allows it. A proxy surface's own comes on top of this.
    Vec3f impulse;  ///< On the particle.
    float friction;
    Index particle; ///< For a collider, it keeps the impulse for the next time step.
    Index account;  ///< See BoundaryView.
    ProxyPoint anchor;
    Kind kind;
    std::uint8_t rank, siblings; ///< A particle's points are listed together: this is number `rank` of `siblings`.
};

/// In Particles::stuck, after those of ContactPoint::Kind.
constexpr std::uint8_t tied_bit = 4;

/// A particle has no more points than this on colliders.
constexpr Index most_contact_points = 3;

/// The passes of the contact solver in one time step.
enum class Sweep { warm_start, inner, last };

struct ContactView {
    /// Bin b has counts[b] points, from points[first[b]] on. The first reserved[b] are those of supports and loads.
    ContactPoint* points;
    const Index *first, *reserved;
    Index* counts;

    // The bins that have room for points, and their blocks. Each list has its inverse, with max_items for the others.
    Index bin_count, block_count;
    const Index *bins, *place_of_bin, *blocks, *place_of_block;
    /// For the nodes of those blocks: the velocity, and the weight of the points that act there over the mass.
    Node* nodes;

    /// The bin, with its blocks as they are numbered in `nodes`.
    PL_HD Bin blocks_of(Bin bin) const {
        for (Index& block : bin.blocks) {
            block = place_of_block[block];
        }
        return bin;
    }
};

} // namespace pl::mpm
