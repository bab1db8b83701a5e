#include "mpm/transfer/shifting.h"

#include "mpm/boundary/particle_contact.h"
#include "mpm/grid/each_in_bins.cuh"
#include "mpm/transfer/stencil.h"
#include "mpm/transfer/wall_shares.h"
#include "pliant/exec/scratch.h"

namespace pl::mpm {
namespace {

struct alignas(16) NodeFill {
    float own;    ///< The share of its weight that its material would fill at rest.
    float walls;  ///< And that colliders and other bodies take.
    float scale;  ///< One over the share that they leave. Against that, a layer that crowds a wall stands out.
    float inside; ///< 1 if it is a cell or more from any free surface, so that it should be full.
};

struct FindFill {
    GridView grid;
    const Body* bodies;
    const float* walls;
    NodeFill* fills;

    PL_HD void operator()(Index n) const {
        const float packed = bodies[grid.first_bin(n / block_nodes).body].packed;
        fills[n] = {grid.nodes[n].w / packed, walls[n], 1 / max(1 - walls[n], 0.2F), 0};
    }
};

/// An item is one of the 64 nodes in the middle of a bin's tile.
struct FindInside {
    GridView grid;
    const Body* bodies;
    NodeFill* fills;

    PL_HD void operator()(Index item) const {
        const Bin& bin = grid.bins[item / block_nodes];
        const Cell node = block_offset(static_cast<int>(item % block_nodes)) + splat(2);
        bool is_inside = bodies[bin.body].is_shifted && bodies[bin.body].is_uniform;
        for (int n = 0; n < 6 && is_inside; ++n) {
            Cell next = node;
            next[n / 2] += n % 2 == 0 ? 1 : -1;
            const NodeFill& fill = fills[GridView::node_index(bin.blocks, next)];
            is_inside = fill.own + fill.walls > 0.6F;
        }
        if (is_inside) {
            atomic_raise(&fills[GridView::node_index(bin.blocks, node)].inside, 1.0F);
        }
    }
};

struct Packing {
    float fill = 0, excess = 0;

    PL_HD friend Packing operator+(const Packing& a, const Packing& b) {
        return {a.fill + b.fill, a.excess + b.excess};
    }
    PL_HD friend Packing operator*(float s, const Packing& a) { return {s * a.fill, s * a.excess}; }
};

/// A particle's nodes, if all the material there had its volume ratio. Its gap may explain why one is not full.
struct PackingAround {
    const NodeFill* fills;
    NodesInBlocks places;
    ParticleVolume volume;

    PL_HD Packing node(int n) const {
        const NodeFill at = fills[places.index(n)];
        const float filled = volume.ratio * at.own, over = filled + at.walls - 1;
        return {over + 1, at.scale * (max(over, 0.0F) + at.inside * min(over + volume.gap * filled, 0.0F))};
    }
    PL_HD float weight(int axis, int node) const { return places.weight(axis, node); }
};

struct IsShifted {
    const Bin* bins;
    const Body* bodies;

    PL_HD bool operator()(Index b) const { return bodies[bins[b].body].is_shifted; }
};

struct Shift {
    /// The shift for a unit slope of the excess, in cells. From 1.2 it would be unstable at a wall.
    static constexpr float mobility = 0.75F, longest = 0.25F;
    /// A liquid swells by its excess in the time that sound takes for this many cells: about that between two shifts.
    static constexpr float swelling_cells = 100;

    StepContext context;
    const NodeFill* fills;
    float duration;

    PL_HD void operator()(Index b, Index i) const {
        const Body& body = context.bodies[context.grid.bins[b].body];
        const Mat3f gradient = context.particles.velocity_gradient.load(i);
        const float rate = norm(gradient + transpose(gradient)), sheared = min(duration * rate, 1.0F);
        const bool is_pressed = is_liquid(body.law) && context.particles.volume.load(i) < -1e-6F;
        float excess = 0;
        // Soil that only creeps would be slow to close the least gap at a collider, and lose its load meanwhile.
        const bool is_loaded = !is_liquid(body.law) && rate < 0.05F * body.push_rate &&
                               context.particles.contact_impulse.load(i) != Vec3f{};
        if ((sheared > 0.02F || is_pressed) && !is_loaded && context.particles.clearance.load(i) >= 0) {
            if (body.flows && sheared > 0.1F) {
                forget_surface(body, i, sheared);
            }
            excess = shift(b, body, i, is_pressed ? 1 : sheared);
        }
        if (is_liquid(body.law)) {
            context.particles.dilation.store(i, excess * sqrt(body.rest_rate) / swelling_cells);
        }
    }

    PL_HD void forget_surface(const Body& body, Index i, float share) const {
        const Particles& particles = context.particles;
        const float radius = (is_liquid(body.law) ? 0.4F : 0.2F) * body.spacing;
        particles.radius.store(i, (1 - share) * particles.radius.load(i) + share * radius);
        particles.tip.store(i, (1 - share) * particles.tip.load(i));
    }

    /// Returns that share of the excess at the particle.
    PL_HD float shift(Index b, const Body& body, Index i, float share) const {
        const Particles& particles = context.particles;
        const Bin& bin = context.grid.bins[b];
        const Vec3f place = particles.place_in_tile(i, bin.origin);
        const Stencil<float> stencil = Stencil<float>::around(place);
        const ParticleVolume own = volume_of(particles, body.law, i);
        const auto [mean, x, y, z] = gather_moments<Packing>(
            PackingAround{fills, {nullptr, bin.blocks, cast<std::int32_t>(stencil.first), stencil.fraction}, own});
        if (mean.fill > 1 && own.gap > 0) {
            particles.volume.store(i, 0);
        }
        // Soil that closes behind a tool pushes while its two sides are still apart. It must close the void first. At a
        // free surface, the slope makes up for the empty side.
        if (own.has_gaps && !is_liquid(body.law) && body.is_uniform) {
            const Vec3f slope = 4.0F * (Vec3f{x.fill, y.fill, z.fill} - mean.fill * stencil.fraction);
            if (const float packing = mean.fill + 0.9F * length(slope); packing < 0.97F) {
                particles.volume.store(i, max(particles.volume.load(i), min(log(0.97F / packing), 1.0F)));
            }
        }
        const Vec3f slope = 4.0F * (Vec3f{x.excess, y.excess, z.excess} - mean.excess * stencil.fraction);
        ParticleContact::shift(context, b, i,
                               -share * min(float{mobility}, longest / (length(slope) + 1e-30F)) * slope);
        return share * mean.excess;
    }
};

} // namespace

void shift_particles(const StepContext& context, double duration, Scratch& scratch) {
    Executor& executor = scratch.executor();
    const GridView& grid = context.grid;
    const Index nodes = grid.block_count * block_nodes;
    const auto walls = scratch.borrow<float>(nodes);
    const auto fills = scratch.borrow<NodeFill>(nodes);
    find_wall_shares(context, walls.data(), scratch);
    for_each(executor, nodes, FindFill{grid, context.bodies, walls.data(), fills.data()});
    for_each(executor, grid.bin_count * block_nodes, FindInside{grid, context.bodies, fills.data()});
    for_each_in_bins(executor, grid, IsShifted{grid.bins, context.bodies},
                     Shift{context, fills.data(), static_cast<float>(duration)});
}

} // namespace pl::mpm
