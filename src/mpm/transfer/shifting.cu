#include "mpm/transfer/shifting.h"

#include "mpm/boundary/particle_contact.h"
#include "mpm/transfer/stencil.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// The share of a node's weight that is behind a plane at this distance: the integral of the quadratic B-spline.
PL_HD float share_behind(float distance) {
    const float d = min(abs(distance), 1.5F);
    const float far = d < 0.5F ? 0.5F - d * (0.75F - d * d / 3) : (1.5F - d) * (1.5F - d) * (1.5F - d) / 6;
    return distance < 0 ? 1 - far : far;
}

/// Between runs of steps the starts of the nodes are free. They hold these.
struct NodeFill {
    float walls;    ///< The share of its weight that colliders and other bodies take.
    bool is_inside; ///< It is a cell or more from any free surface, so it should be full.

    PL_HD static NodeFill of(const Node& start) { return {start.w, start.xyz.x != 0}; }
};

struct FindWalls {
    StepContext context;

    /// A sheet has no volume, and a plate under a cell thick is taken to have none.
    PL_HD float open_share(const ColliderPiece& piece, const Vec3& place) const {
        const double cell = context.boundary.cell_size;
        const Collider& collider = context.boundary.colliders[piece.owner];
        const Vec3 point = cell * (collider.moves ? collider.at_rest(place) : place);
        if (piece.solid.has_holes) {
            return 1;
        }
        const Distance found = piece.solid.distance(point, 2 * cell);
        if (abs(found.value) >= 1.5 * cell || piece.solid.kind == Solid::Kind::plane) {
            return 1 - share_behind(static_cast<float>(min(max(found.value / cell, -2.0), 2.0)));
        }
        if (piece.solid.cover(point - (found.value + cell) * found.normal) == 0) {
            return 1;
        }
        double open = 0; // Eight cubes of a cell each, which together have the spline's variance.
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3 step = cast<double>(octant_offset(corner)) / double{block_side} - splat(0.5);
            open += min(max(0.5 + piece.solid.distance(point + 0.82 * cell * step, cell).value / cell, 0.0), 1.0) / 8;
        }
        return static_cast<float>(open);
    }

    /// The share that other fields, and the other sides of its own, have of a node.
    PL_HD float others_at(Index block, Index n) const {
        const GridView& grid = context.grid;
        const Cell origin = grid.block_origin(block);
        float share = 0;
        for (const int step : {-1, 1}) {
            for (Index other = block + step; other < grid.block_count && grid.block_origin(other) == origin;
                 other += step) {
                share += grid.nodes[std::size_t{other} * block_nodes + n].w /
                         context.bodies[grid.first_bin(other).body].packed;
            }
        }
        return share;
    }

    PL_HD void operator()(Index node) const {
        const GridView& grid = context.grid;
        const BoundaryView& view = context.boundary;
        const Index block = node / block_nodes;
        float open = 1;
        // Every node is within 4 cells of the middle of one of its bins' tiles, and that bin knows the colliders near
        // it.
        const Vec3 place = cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(node % block_nodes)));
        Index bin = 0;
        double nearest = HUGE_VAL;
        for (Index l = grid.first_link[block]; l < grid.first_link[block + 1] && view.contacts.bin_count > 0; ++l) {
            const Vec3 middle = cast<double>(grid.bins[grid.links[l] / 8].origin) + splat(double{tile_center});
            if (const double distance = max_norm(place - middle);
                view.is_near(grid.links[l] / 8) && distance < nearest) {
                nearest = distance;
                bin = grid.links[l] / 8;
            }
        }
        for (Index k = view.first_near[bin]; nearest < HUGE_VAL && k < view.first_near[bin + 1]; ++k) {
            open *= view.pieces[view.near[k]].sink ? 1 : open_share(view.pieces[view.near[k]], place);
        }
        grid.starts[node] = {{}, 1 - open + (context.multi_field.count > 0 ? others_at(block, node % block_nodes) : 0)};
    }
};

/// An item is one of the 64 nodes in the middle of a bin's tile.
struct FindInside {
    GridView grid;
    const Body* bodies;

    PL_HD void operator()(Index item) const {
        const Bin& bin = grid.bins[item / block_nodes];
        const Cell node = block_offset(static_cast<int>(item % block_nodes)) + splat(2);
        const Body& body = bodies[bin.body];
        bool is_inside = body.is_shifted && body.is_uniform;
        for (int n = 0; n < 6 && is_inside; ++n) {
            Cell next = node;
            next[n / 2] += n % 2 == 0 ? 1 : -1;
            const std::size_t at = GridView::node_index(bin.blocks, next);
            is_inside = grid.nodes[at].w / body.packed + grid.starts[at].w > 0.6F;
        }
        if (is_inside) {
            atomic_raise(&grid.starts[GridView::node_index(bin.blocks, node)].xyz.x, 1.0F);
        }
    }
};

/// An item is every `strands`th particle of a bin.
struct Shift {
    /// The shift for a unit slope of the excess, in cells. Above 1.36 it would be unstable.
    static constexpr float mobility = 1.2F, longest = 0.25F;

    StepContext context;
    float duration;
    Index strands;

    PL_HD void operator()(Index item) const {
        const Index b = item / strands;
        const Bin& bin = context.grid.bins[b];
        const Body& body = context.bodies[bin.body];
        for (Index i = bin.begin + item % strands; body.is_shifted && i < bin.end; i += strands) {
            const Mat3f gradient = context.particles.velocity_gradient.load(i);
            const float sheared = duration * norm(gradient + transpose(gradient));
            const bool is_pressed = is_liquid(body.law) && context.particles.volume.load(i) < -1e-6F;
            if ((sheared > 0.02F || is_pressed) && context.particles.clearance.load(i) >= 0) {
                shift(b, body, i, min(sheared, 1.0F), is_pressed);
            }
        }
    }

    PL_HD void shift(Index b, const Body& body, Index i, float sheared, bool is_pressed) const {
        const float share = is_pressed ? 1 : sheared;
        const Particles& particles = context.particles;
        const Bin& bin = context.grid.bins[b];
        const Vec3f place = particles.place_in_tile(i, bin.origin);
        const Stencil<float> stencil = Stencil<float>::around(place);
        const ParticleVolume own = volume_of(particles, body.law, i);
        float fill = 0;
        Vec3f slope, fill_slope;
        for (int n = 0; n < 27; ++n) {
            const Cell step{n / 9, n / 3 % 3, n % 3};
            const std::size_t at = GridView::node_index(bin.blocks, cast<std::int32_t>(stencil.first) + step);
            const float weight = spline_weight(step.x, stencil.fraction.x) * spline_weight(step.y, stencil.fraction.y) *
                                 spline_weight(step.z, stencil.fraction.z);
            const NodeFill node = NodeFill::of(context.grid.starts[at]);
            const float filled = own.ratio / body.packed * context.grid.nodes[at].w;
            const float excess = max(filled + node.walls - 1, 0.0F) +
                                 (node.is_inside ? min(filled * (1 + own.gap) + node.walls - 1, 0.0F) : 0);
            fill += weight * (filled + node.walls);
            fill_slope += 4 * weight * (filled + node.walls) * (cast<float>(step) - stencil.fraction);
            slope += 4 * weight * excess * (cast<float>(step) - stencil.fraction);
        }
        if (fill > 1 && own.gap > 0) {
            particles.volume.store(i, 0);
        }
        // Soil that closes behind a tool pushes while its two sides are still apart. It must close the void first. At a
        // free surface, the slope makes up for the empty side.
        if (const float packing = fill + 0.9F * length(fill_slope);
            packing < 0.97F && own.has_gaps && !is_liquid(body.law) && body.is_uniform) {
            particles.volume.store(i, max(particles.volume.load(i), min(log(0.97F / packing), 1.0F)));
        }
        if (body.flows && sheared > 0.1F) { // It forgets where the surface was.
            const float radius = (is_liquid(body.law) ? 0.4F : 0.2F) * body.spacing;
            particles.radius.store(i, (1 - sheared) * particles.radius.load(i) + sheared * radius);
            particles.tip.store(i, (1 - sheared) * particles.tip.load(i));
        }
        Vec3f travel = -share * min(float{mobility}, longest / (length(slope) + 1e-30F)) * slope;
        if (context.boundary.is_near(b) && particles.clearance.load(i) <= length(travel)) {
            const ContactResult<float> result = ParticleContact::resolve(context, b, i, 0, place, travel);
            travel = result.travel;
            particles.clearance.store(i, result.clearance);
        }
        particles.offset.store(i, particles.offset.load(i) + travel);
    }
};

} // namespace

void shift_particles(Executor& executor, const StepContext& context, double duration) {
    const Index strands = executor.on_gpu() ? 128 : 1;
    for_each<Grain::medium>(executor, context.grid.block_count * block_nodes, FindWalls{context});
    for_each(executor, context.grid.bin_count * block_nodes, FindInside{context.grid, context.bodies});
    for_each<Grain::heavy>(executor, context.grid.bin_count * strands,
                           Shift{context, static_cast<float>(duration), strands});
}

} // namespace pl::mpm
