#include "mpm/holds.h"

#include "mpm/node_update.h"
#include "mpm/tally.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

struct Facing {
    Vec3 normal;

    PL_HD bool operator()(const Facet& facet) const { return dot(facet.area_vector(), normal) > 0; }
};

/// A node keeps a hold if it is in the wall, or in its shadow. On a round wall it takes the normal of its own place.
PL_HD Hold checked(const Hold& hold, const Vec3& place, const WallsView& view) {
    constexpr double reach = 4;
    constexpr double overhang = 0.55; // Over half a cell, so that even a wire has a row of nodes.
    const Wall& wall = view.walls[hold.wall()];
    const Collider& collider = view.colliders[wall.owner];
    const double cell = view.cell_size;
    const Vec3 point = cell * (collider.moves ? collider.at_rest(place) : place);
    const Vec3 normal = cast<double>(hold.normal()) * collider.turn;
    const auto in_shadow = [&](const Vec3& away) {
        return hold.state() == Hold::from_without && length(cross(away, normal)) < overhang * cell + 0.1 * length(away);
    };
    if (wall.solid.kind == Solid::Kind::mesh) {
        const Nearest found = wall.solid.tree.nearest(point, reach * cell);
        const bool near =
            found.facet != max_items && (found.distance < Hold::band * cell || in_shadow(point - found.point));
        return hold.in_state(near || (!wall.solid.has_holes && wall.solid.cover(point) > 0) ? Hold::firm
                                                                                            : Hold::refused);
    }
    const Distance found = wall.solid.distance(point, reach * cell);
    if (found.value >= Hold::band * cell) {
        return hold.in_state(in_shadow(found.value * found.normal) ? Hold::firm : Hold::refused);
    }
    const Hold own = Hold::of(cast<float>(collider.turn * found.normal), hold.wall(), collider.stick, Hold::firm);
    return own.side == hold.side && wall.solid.kind != Solid::Kind::box ? own : hold.in_state(Hold::firm);
}

/// A hold on a skin is at the nearest point that faces the same way: a thin solid's far side may be nearer still.
PL_HD Anchor anchor_of(const Hold& hold, const Vec3& place, const WallsView& view) {
    const Wall& wall = view.walls[hold.wall()];
    const Vec3 point = view.cell_size * place, normal = cast<double>(hold.normal());
    const Nearest found = wall.solid.tree.nearest(point, 4 * view.cell_size, Facing{normal});
    return found.facet != max_items ? view.skins.anchor(wall.first_facet + found.facet, point) : Anchor{};
}

/// Checks the new holds on skins, and puts the masses of the nodes on the vertices.
struct LoadSkins {
    GridView grid;
    WallsView view;
    const Clock* clock;
    Index nodes_each;

    PL_HD void operator()(Index item) const {
        const Index first = item * nodes_each, held = first / block_nodes, block = view.held_blocks[held];
        for (Index n = first % block_nodes; n < first % block_nodes + nodes_each && clock->pass.beginning != 0; ++n) {
            if (const float mass = view.holds[held].any[n] ? grid.nodes[std::size_t{block} * block_nodes + n].w : 0;
                mass != 0) {
                load(cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(n))), mass,
                     view.holds[held].sides[n], view.anchors[held].sides[n]);
            }
        }
    }

    PL_HD void load(const Vec3& place, float mass, Word (&sides)[Hold::sides], Anchor (&anchors)[Hold::sides]) const {
        for (int side = 0; side < Hold::sides; ++side) {
            Hold hold{side, sides[side]};
            if (hold.bits == 0 || !view.walls[hold.wall()].is_skin()) {
                continue;
            }
            if (hold.state() < Hold::refused) {
                hold = checked(hold, place, view);
                anchors[side] = hold.state() == Hold::firm ? anchor_of(hold, place, view) : Anchor{};
                hold = anchors[side].facet != max_items ? hold : hold.in_state(Hold::refused);
                sides[side] = hold.bits;
            }
            if (hold.state() == Hold::firm) {
                view.skins.load(anchors[side], mass);
            }
        }
    }
};

/// An item is one node on a GPU, and a whole block on the CPU.
struct HoldNodes {
    GridView grid;
    WallsView view;
    Clock* clock;
    Index nodes_each;

    PL_HD void operator()(Index item) const {
        const Pass pass = clock->pass;
        if (pass.beginning == 0) {
            return;
        }
        const Index first = item * nodes_each, block = view.held_blocks[first / block_nodes];
        BlockHolds& holds = view.holds[first / block_nodes];
        Purse purse(view, item);
        float speed = 0;
        for (Index n = first % block_nodes; n < first % block_nodes + nodes_each; ++n) {
            if (holds.any[n]) {
                holds.any[n] = !pass.release;
                Node& node = grid.nodes[std::size_t{block} * block_nodes + n];
                const Vec3 place = cast<double>(grid.block_origin(block) + block_offset(static_cast<int>(n)));
                node.xyz = held_velocity(node, place, holds.sides[n],
                                         view.anchors != nullptr ? view.anchors[first / block_nodes].sides[n] : nullptr,
                                         pass, purse);
                speed = max(speed, dot(node.xyz, node.xyz));
            }
        }
        purse.empty();
        atomic_raise(&clock->seen.speed, speed);
    }

    PL_HD Vec3f held_velocity(const Node& node, const Vec3& place, Word (&sides)[Hold::sides], const Anchor* anchors,
                              const Pass& pass, Purse& purse) const {
        Vec3f velocity = node.xyz;
        for (int side = 0; side < Hold::sides; ++side) {
            Hold hold{side, sides[side]};
            if (hold.bits == 0) {
                continue;
            }
            hold = hold.state() < Hold::refused && node.w != 0 ? checked(hold, place, view) : hold;
            sides[side] = pass.release ? 0 : hold.bits;
            if (hold.state() != Hold::firm || node.w == 0) {
                continue;
            }
            const Wall& wall = view.walls[hold.wall()];
            const Collider& collider = view.colliders[wall.owner];
            const Anchor anchor = anchors != nullptr && wall.is_skin() ? anchors[side] : Anchor{};
            const Vec3f own = cast<float>(wall.is_skin()   ? view.skins.velocity_at(anchor)
                                          : collider.moves ? collider.velocity_at(place, pass)
                                                           : Vec3{});
            const Vec3f relative = velocity - own;
            Vec3f allowed = collider.stick ? Vec3f{} : slide(relative, hold.normal(), collider.friction);
            if (allowed != relative) {
                allowed = wall.is_skin() ? relative + view.skins.share_at(anchor) * (allowed - relative) : allowed;
                purse.add(wall.owner, place, cast<double>(node.w * (allowed - relative)), anchor);
                velocity = own + allowed;
            }
        }
        return velocity;
    }
};

} // namespace

void load_skins(Executor& executor, const Round& round) {
    const Index nodes_each = executor.on_gpu() ? 1 : block_nodes;
    for_each<Grain::heavy>(executor, round.walls.held_count * (block_nodes / nodes_each),
                           LoadSkins{round.grid, round.walls, round.clock, nodes_each});
}

void apply_holds(Executor& executor, const Round& round) {
    const Index nodes_each = executor.on_gpu() ? 1 : block_nodes;
    for_each<Grain::heavy>(executor, round.walls.held_count * (block_nodes / nodes_each),
                           HoldNodes{round.grid, round.walls, round.clock, nodes_each});
}

} // namespace pl::mpm
