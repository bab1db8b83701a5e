// Colliders, as the grid sees them.
#pragma once

#include "exec/scratch.h"
#include "geometry/solid.h"
#include "mpm/node_update.h"

namespace pl::mpm {

/// One piece of a collider.
struct Wall {
    Solid solid;
    Index collider = 0;
    double friction = 0;
    bool stick = false;
};

/// An impulse and its moment about the origin.
struct Impulse {
    Vec3 linear, angular;
};

class Boundary {
public:
    Boundary(Executor& executor, std::span<const Wall> walls, Index collider_count, double cell_size);

    /// Finds the contacts of a new grid, and sets its nodes to rest at their distances from the colliders.
    void attach(const GridView& grid, Scratch& scratch);

    ContactsView view() const { return {first_.data(), contacts_.data()}; }

    /// What each collider has given since the last call, in the grid's units.
    std::vector<Impulse> take_impulses();

private:
    void collect();

    Executor* executor_;
    double cell_size_;
    Buffer<Wall> walls_;
    Buffer<Index> first_;
    Buffer<Contact> contacts_;
    std::vector<Impulse> impulses_;
};

} // namespace pl::mpm
