#include "mpm/holds.h"

#include "mpm/impulse_accumulator.h"
#include "mpm/node_update.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

struct Facing {
    Vec3 normal;

    PL_HD bool operator()(const Facet& facet) const { return dot(facet.area_vector(), normal) > 0; }
};

/// A node keeps a constraint if it is inside the collider, or behind it along the normal. On a curved collider it takes
/// the normal at its own position.
PL_HD NodeConstraint checked(const NodeConstraint& constraint, const Vec3& place, const BoundaryView& view) {
    constexpr double reach = 4;
    constexpr double overhang = 0.55; // Over half a cell, so that even a wire has a row of nodes.
    const ColliderPiece& piece = view.pieces[constraint.piece()];
    const Collider& collider = view.colliders[piece.owner];
    const double cell = view.cell_size;
    const Vec3 point = cell * (collider.moves ? collider.at_rest(place) : place);
    const Vec3 normal = cast<double>(constraint.normal()) * collider.turn;
    const auto in_shadow = [&](const Vec3& away) {
        return constraint.state() == NodeConstraint::from_without &&
               length(cross(away, normal)) < overhang * cell + 0.1 * length(away);
    };
    if (piece.solid.kind == Solid::Kind::mesh) {
        const Nearest found = piece.solid.tree.nearest(point, reach * cell);
        const bool near = found.facet != max_items &&
                          (found.distance < NodeConstraint::band * cell || in_shadow(point - found.point));
        return constraint.in_state(near || (!piece.solid.has_holes && piece.solid.cover(point) > 0)
                                       ? NodeConstraint::firm
                                       : NodeConstraint::refused);
    }
    const Distance found = piece.solid.distance(point, reach * cell);
    if (found.value >= NodeConstraint::band * cell) {
        return constraint.in_state(in_shadow(found.value * found.normal) ? NodeConstraint::firm
                                                                         : NodeConstraint::refused);
    }
    const NodeConstraint own = NodeConstraint::of(cast<float>(collider.turn * found.normal), constraint.piece(),
                                                  collider.stick, NodeConstraint::firm);
    return own.side == constraint.side && piece.solid.kind != Solid::Kind::box
               ? own
               : constraint.in_state(NodeConstraint::firm);
}

/// A constraint on a proxy surface is at the nearest point that faces the same way: a thin solid's far side may be
/// nearer still.
PL_HD SurfacePoint anchor_of(const NodeConstraint& constraint, const Vec3& place, const BoundaryView& view) {
    const ColliderPiece& piece = view.pieces[constraint.piece()];
    const Vec3 point = view.cell_size * place, normal = cast<double>(constraint.normal());
    const Nearest found = piece.solid.tree.nearest(point, 4 * view.cell_size, Facing{normal});
    return found.facet != max_items ? view.proxies.anchor(piece.first_facet + found.facet, point) : SurfacePoint{};
}

/// Checks the new constraints on proxy surfaces, and puts the masses of the nodes on the vertices.
struct LoadProxies {
    GridView grid;
    BoundaryView view;
    const StepControl* control;
    Index nodes_each;

    PL_HD void operator()(Index item) const {
        const Index first = item * nodes_each, constrained = first / block_nodes,
                    block = view.constrained_blocks[constrained];
        for (Index n = first % block_nodes; n < first % block_nodes + nodes_each && control->pass.next_dt != 0; ++n) {
            if (const float mass =
                    view.constraints[constrained].any[n] ? grid.nodes[std::size_t{block} * block_nodes + n].w : 0;
                mass != 0) {
                load(cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(n))), mass,
                     view.constraints[constrained].sides[n], view.anchors[constrained].sides[n]);
            }
        }
    }

    PL_HD void load(const Vec3& place, float mass, Word (&sides)[NodeConstraint::sides],
                    SurfacePoint (&anchors)[NodeConstraint::sides]) const {
        for (int side = 0; side < NodeConstraint::sides; ++side) {
            NodeConstraint constraint{side, sides[side]};
            if (constraint.bits == 0 || !view.pieces[constraint.piece()].is_proxy()) {
                continue;
            }
            if (constraint.state() < NodeConstraint::refused) {
                constraint = checked(constraint, place, view);
                anchors[side] =
                    constraint.state() == NodeConstraint::firm ? anchor_of(constraint, place, view) : SurfacePoint{};
                constraint =
                    anchors[side].facet != max_items ? constraint : constraint.in_state(NodeConstraint::refused);
                sides[side] = constraint.bits;
            }
            if (constraint.state() == NodeConstraint::firm) {
                view.proxies.load(anchors[side], mass);
            }
        }
    }
};

/// An item is one node on a GPU, and a whole block on the CPU.
struct ConstrainNodes {
    GridView grid;
    BoundaryView view;
    StepControl* control;
    Index nodes_each;

    PL_HD void operator()(Index item) const {
        const PassParameters pass = control->pass;
        if (pass.next_dt == 0) {
            return;
        }
        const Index first = item * nodes_each, block = view.constrained_blocks[first / block_nodes];
        BlockConstraints& constraints = view.constraints[first / block_nodes];
        ImpulseAccumulator accumulator(view, item);
        float speed = 0;
        for (Index n = first % block_nodes; n < first % block_nodes + nodes_each; ++n) {
            if (constraints.any[n]) {
                constraints.any[n] = !pass.release_constraints;
                Node& node = grid.nodes[std::size_t{block} * block_nodes + n];
                const Vec3 place = cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(n)));
                node.xyz = constrained_velocity(
                    node, place, constraints.sides[n],
                    view.anchors != nullptr ? view.anchors[first / block_nodes].sides[n] : nullptr, pass, accumulator);
                speed = max(speed, dot(node.xyz, node.xyz));
            }
        }
        accumulator.flush();
        atomic_raise(&control->seen.speed, speed);
    }

    PL_HD Vec3f constrained_velocity(const Node& node, const Vec3& place, Word (&sides)[NodeConstraint::sides],
                                     const SurfacePoint* anchors, const PassParameters& pass,
                                     ImpulseAccumulator& accumulator) const {
        Vec3f velocity = node.xyz;
        for (int side = 0; side < NodeConstraint::sides; ++side) {
            NodeConstraint constraint{side, sides[side]};
            if (constraint.bits == 0) {
                continue;
            }
            constraint = constraint.state() < NodeConstraint::refused && node.w != 0 ? checked(constraint, place, view)
                                                                                     : constraint;
            sides[side] = pass.release_constraints ? 0 : constraint.bits;
            if (constraint.state() != NodeConstraint::firm || node.w == 0) {
                continue;
            }
            const ColliderPiece& piece = view.pieces[constraint.piece()];
            const Collider& collider = view.colliders[piece.owner];
            const SurfacePoint anchor = anchors != nullptr && piece.is_proxy() ? anchors[side] : SurfacePoint{};
            const Vec3f own = cast<float>(piece.is_proxy() ? view.proxies.velocity_at(anchor)
                                          : collider.moves ? collider.velocity_at(place, pass)
                                                           : Vec3{});
            const Vec3f relative = velocity - own;
            Vec3f allowed = collider.stick ? Vec3f{} : slide(relative, constraint.normal(), collider.friction);
            if (allowed != relative) {
                allowed = piece.is_proxy() ? relative + view.proxies.impulse_fraction_at(anchor) * (allowed - relative)
                                           : allowed;
                accumulator.add(piece.owner, place, cast<double>(node.w * (allowed - relative)), anchor);
                velocity = own + allowed;
            }
        }
        return velocity;
    }
};

} // namespace

void load_proxies(Executor& executor, const StepContext& context) {
    const Index nodes_each = executor.on_gpu() ? 1 : block_nodes;
    for_each<Grain::heavy>(executor, context.boundary.constrained_count * (block_nodes / nodes_each),
                           LoadProxies{context.grid, context.boundary, context.control, nodes_each});
}

void apply_constraints(Executor& executor, const StepContext& context) {
    const Index nodes_each = executor.on_gpu() ? 1 : block_nodes;
    for_each<Grain::heavy>(executor, context.boundary.constrained_count * (block_nodes / nodes_each),
                           ConstrainNodes{context.grid, context.boundary, context.control, nodes_each});
}

} // namespace pl::mpm
