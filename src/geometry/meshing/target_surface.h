// The closed surface that a mesh is fitted to. Here, and in all that uses it, the unit of length is one element.
#pragma once

#include "geometry/meshing/creases.h"
#include "geometry/oriented_tree.h"

#include <optional>

namespace pl {

/// What a node lies on, and so where it may move.
enum class NodeKind : std::uint8_t { interior, surface, crease, corner };

class TargetSurface {
public:
    explicit TargetSurface(const ClosedSurface& surface);

    const Bounds& bounds() const { return tree_.bounds(); }
    std::span<const Facet> facets() const { return tree_.facets(); }
    std::span<const Crease> creases() const { return creases_; }

    /// False on the surface itself, where flat elements would otherwise fall in or out by chance.
    bool contains(const Vec3& point) const;
    /// Whether a ball lies wholly outside.
    bool is_outside(const Vec3& center, double radius) const { return !is_within(center, radius) && !contains(center); }
    /// Whether the surface is nearer than `reach`.
    bool is_within(const Vec3& point, double reach) const { return tree_.is_within(point, reach); }
    /// The normal at the nearest point of the surface.
    Vec3 normal_near(const Vec3& point) const;
    /// Some directions in which a node of this kind may move from here, forward or back.
    std::vector<Vec3> directions_at(const Vec3& point, NodeKind kind) const;
    /// The point that faces a point of the surface across a narrow gap, if there is one. `normal` is the point's.
    std::optional<Vec3> across_gap(const Vec3& point, const Vec3& normal) const;
    /// The nearest point where a node of this kind may lie.
    Vec3 project(const Vec3& point, NodeKind kind) const;

    /// How far a boundary face is from the surface, in position or in direction. Up to 1 is close enough.
    double deviation(const Facet& face) const;
    /// Whether that is at most `allowed`, which is quicker to tell.
    bool is_close(const Facet& face, double allowed) const;

private:
    OrientedTree tree_;
    std::vector<Crease> creases_;
    std::optional<OrientedTree> crease_tree_; ///< Each edge is a facet with no width.
};

} // namespace pl
