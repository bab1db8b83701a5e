#pragma once

#include "field/archive.h"
#include "mpm/grid/blocks.h"
#include "pliant/field/field.h"
#include "pliant/mesh.h"

#include <optional>

namespace pl::mpm {

/// The bins and blocks that the particles need now. There is no domain: the grid is wherever they are.
class SparseGrid {
public:
    /// In cells, on each axis. It is within the margin of a tile.
    static constexpr float longest_lead = 0.9F;

    SparseGrid(Field& field, Executor& executor);

    /// Sorts the particles, of which there must be one, by body, bin and cell, and finds the blocks. The nodes are left
    /// undefined. If the particles have spread too far for one grid, nothing changes and it returns the furthest body.
    /// Material that flows is sorted by where it will be after `lead_time`, but by no more than `longest_lead` ahead.
    std::optional<Index> rebuild(Subfield& particles, const Buffer<Body>& bodies, bool has_sides, float lead_time,
                                 Scratch& scratch);

    /// The bins of the last `rebuild`.
    void serialize(const Archive& archive, const Buffer<Body>& bodies, Scratch& scratch);

    GridView view() const;
    /// Of the tiles, in cells.
    const Bounds& bounds() const { return bounds_; }

private:
    void link(const Buffer<Body>& bodies, Scratch& scratch);

    Subfield* blocks_;
    Buffer<Bin> bins_;
    Buffer<Index> links_;
    Buffer<Node> nodes_; ///< And then their starts.
    Bounds bounds_{{}, {}};
};

} // namespace pl::mpm
