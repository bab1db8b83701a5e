#include "mpm/boundary.h"

#include "exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// A collider holds the nodes inside it and those just outside, so that the surface it shows to the grid is not
/// always behind its own. The figure is in cells, and is not one that round numbers in a scene would land on.
constexpr double contact_band = 0.27;

struct Walls {
    const Wall* walls;
    Index count;
    double cell_size;

    /// In cells, from a point in cells.
    PL_HD Distance distance(Index wall, const Vec3& point, double reach) const {
        const Distance found = walls[wall].solid.distance(cell_size * point, cell_size * reach);
        return {found.value / cell_size, found.normal};
    }
};

/// The range of walls that may be near a block. Most blocks have none, and their nodes cost nothing.
struct WallRange {
    Index begin, end;
};

void find_near_walls(const Walls& walls, const GridView& grid, WallRange* near, Executor& executor) {
    for_each<Grain::heavy>(executor, grid.block_count, [=] PL_KERNEL(Index block) {
        const Vec3 center = cast<double>(grid.block_origin(block)) + splat(1.5);
        const double reach = far_from_colliders + 2.6; // The furthest node is 1.5 sqrt(3) from the centre.
        WallRange range{walls.count, 0};
        for (Index wall = 0; wall < walls.count; ++wall) {
            // From within a stretched ball or tube the distance may be overstated, so those are always near.
            const Solid& solid = walls.walls[wall].solid;
            const bool round_container =
                solid.inside_out && (solid.kind == Solid::Kind::sphere || solid.kind == Solid::Kind::tube);
            if (round_container || walls.distance(wall, center, 2 * reach).value < reach) {
                range = {min(range.begin, wall), wall + 1};
            }
        }
        near[block] = range;
    });
}

PL_HD Cell node_at(const GridView& grid, Index n) {
    return grid.block_origin(n / block_nodes) + block_offset(static_cast<int>(n % block_nodes));
}

/// Resets each node, and counts its contacts. One more count, a zero, follows.
void measure_nodes(const Walls& walls, const GridView& grid, const WallRange* near, Index* counts, Executor& executor) {
    const Index node_count = grid.block_count * block_nodes;
    for_each(executor, node_count + 1, [=] PL_KERNEL(Index n) {
        counts[n] = 0;
        if (n == node_count) {
            return;
        }
        double nearest = far_from_colliders;
        for (Index wall = near[n / block_nodes].begin; wall < near[n / block_nodes].end; ++wall) {
            const double distance = walls.distance(wall, cast<double>(node_at(grid, n)), far_from_colliders).value;
            nearest = min(nearest, distance);
            counts[n] += distance < contact_band ? 1 : 0;
        }
        grid.nodes[n] = {{}, static_cast<float>(max(nearest, -1.0 * far_from_colliders))};
    });
}

void list_contacts(const Walls& walls, const GridView& grid, const WallRange* near, const ContactsView& view,
                   Executor& executor) {
    for_each(executor, grid.block_count * block_nodes, [=] PL_KERNEL(Index n) {
        const Index end = view.first[n + 1];
        Index next = view.first[n];
        for (Index w = near[n / block_nodes].begin; next < end && w < near[n / block_nodes].end; ++w) {
            const Cell node = node_at(grid, n);
            if (const Distance found = walls.distance(w, cast<double>(node), far_from_colliders);
                found.value < contact_band) {
                const Wall& wall = walls.walls[w];
                const float friction = wall.stick ? -1 : static_cast<float>(wall.friction);
                view.contacts[next++] = {cast<float>(found.normal), friction, node, wall.collider, {}};
            }
        }
    });
}

} // namespace

Boundary::Boundary(Executor& executor, std::span<const Wall> walls, Index collider_count, double cell_size)
    : executor_(&executor), cell_size_(cell_size), walls_(executor, walls), first_(executor), contacts_(executor),
      impulses_(collider_count) {}

void Boundary::attach(const GridView& grid, Scratch& scratch) {
    collect();
    Executor& executor = scratch.executor();
    const Walls walls{walls_.data(), static_cast<Index>(walls_.size()), cell_size_};
    const Index node_count = grid.block_count * block_nodes;
    const auto near = scratch.borrow<WallRange>(grid.block_count);
    find_near_walls(walls, grid, near.data(), executor);
    first_.reset(node_count + 1);
    measure_nodes(walls, grid, near.data(), first_.data(), executor);
    executor.exclusive_sum(first_.data(), node_count + 1, scratch);
    contacts_.reset(executor.read(first_.data() + node_count));
    contacts_.zero(); // Should rounding make the two passes disagree on a node, its spare contact does nothing.
    list_contacts(walls, grid, near.data(), view(), executor);
}

void Boundary::collect() {
    // Contacts cover only a surface, so they are few, and summing them here keeps the order fixed.
    for (const Contact& contact : contacts_.download()) {
        impulses_[contact.collider].linear += contact.impulse;
        impulses_[contact.collider].angular += cross(cast<double>(contact.node), contact.impulse);
    }
}

std::vector<Impulse> Boundary::take_impulses() {
    collect();
    Contact* contacts = contacts_.data();
    for_each(*executor_, static_cast<Index>(contacts_.size()), [=] PL_KERNEL(Index c) { contacts[c].impulse = {}; });
    return std::exchange(impulses_, std::vector<Impulse>(impulses_.size()));
}

} // namespace pl::mpm
