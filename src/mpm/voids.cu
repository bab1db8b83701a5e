#include "mpm/voids.h"

#include "mpm/stencil.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// What the grid says of the material around a particle.
struct Surroundings {
    float packing = 0; ///< Its mass, in full cells. At a flat surface, the slope makes up for the empty side.
    float shear_rate = 0;

    PL_HD Surroundings(const GridView& grid, const Bin& bin, const Vec3f& place) {
        const Stencil<float> stencil = Stencil<float>::around(place);
        Vec3f slope;
        Mat3f gradient;
        for (int n = 0; n < 27; ++n) {
            const Cell step{n / 9, n / 3 % 3, n % 3}, at = cast<std::int32_t>(stencil.first) + step;
            const Node node = grid.nodes[std::size_t{bin.blocks[octant_of(at)]} * block_nodes + block_index(at)];
            const float weight = spline_weight(step.x, stencil.fraction.x) * spline_weight(step.y, stencil.fraction.y) *
                                 spline_weight(step.z, stencil.fraction.z);
            const Vec3f lever = 4 * weight * (cast<float>(step) - stencil.fraction);
            packing += weight * node.w;
            slope += node.w * lever;
            gradient = gradient + outer(node.xyz, lever);
        }
        packing += 0.9F * length(slope);
        shear_rate = 0.5F * norm(gradient + transpose(gradient));
    }
};

/// An item is every `strands`th particle of a bin.
struct FindVoids {
    Particles particles;
    const Body* bodies;
    GridView grid;
    BoundaryView boundary;
    const StepControl* control;
    Index strands;

    /// Whether colliders that face along two axes constrain the nodes around a place.
    PL_HD bool in_corner(Index bin, const Vec3f& place) const {
        const Cell first = cast<std::int32_t>(Stencil<float>::around(place).first);
        int axes = 0;
        for (int n = 0; n < 27 && boundary.is_near(bin); ++n) {
            const Cell at = first + Cell{n / 9, n / 3 % 3, n % 3};
            const BlockConstraints& constraints =
                boundary.constraints[boundary.constraints_of_block[grid.bins[bin].blocks[octant_of(at)]]];
            for (int side = 0; side < NodeConstraint::sides; ++side) {
                axes |= constraints.sides[block_index(at)][side] != 0 ? 1 << side / 2 : 0;
            }
        }
        return (axes & (axes - 1)) != 0;
    }

    /// Most bins are, and cost nothing more.
    PL_HD bool is_full(const Bin& bin, float packed) const {
        for (int n = 0; n < block_nodes; ++n) {
            const Cell at = block_offset(n) + splat(2);
            if (grid.nodes[std::size_t{bin.blocks[octant_of(at)]} * block_nodes + block_index(at)].w < packed) {
                return false;
            }
        }
        return true;
    }

    PL_HD void operator()(Index item) const {
        if (!control->periodic_work_due()) {
            return;
        }
        const Bin& bin = grid.bins[item / strands];
        const float packed = bodies[bin.body].packed;
        if (is_full(bin, packed)) {
            return;
        }
        for (Index i = bin.begin + item % strands; i < bin.end; i += strands) {
            const Vec3f place = cast<float>(particles.cell.load(i) - bin.origin) + particles.initial_offset.load(i) +
                                particles.offset.load(i);
            const Surroundings near(grid, bin, place);
            // A corner looks loose too, so material that keeps its shape is left alone. A liquid would drain into one.
            if (near.packing < packed &&
                near.shear_rate * control->pass.previous_dt * StepControl::periodic_work_steps > 0.02F &&
                !(is_liquid(bodies[bin.body].law) && in_corner(item / strands, place))) {
                particles.volume.store(i, max(particles.volume.load(i), min(log(packed / near.packing), 1.0F)));
            }
        }
    }
};

} // namespace

void find_voids(Executor& executor, const StepContext& context) {
    if ((context.has_soil || context.has_liquid) && (executor.on_gpu() || context.control->periodic_work_due())) {
        const Index strands = executor.on_gpu() ? 64 : 1;
        for_each<Grain::heavy>(
            executor, context.grid.bin_count * strands,
            FindVoids{context.particles, context.bodies, context.grid, context.boundary, context.control, strands});
    }
}

} // namespace pl::mpm
