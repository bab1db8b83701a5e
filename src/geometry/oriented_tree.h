// A FacetTree with oriented boxes, on the host. A long, thin facet fills an axis-aligned box only if it lies along an
// axis, and is never far enough away to count as a dipole, so the queries of the plain tree visit most such facets.
#pragma once

#include "geometry/facet_tree.h"

#include <optional>

namespace pl {

/// One thread at a time may use it.
class OrientedTree {
public:
    /// There is at least one triangle.
    OrientedTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

    const Bounds& bounds() const { return bounds_; }
    std::span<const Facet> facets() const { return facets_; }

    Nearest nearest(const Vec3& point, double reach) const;
    /// Whether any facet is nearer than `reach`.
    bool is_within(const Vec3& point, double reach) const;
    /// Whether a point that is not on the surface is inside it. The surface is closed, and faces outward.
    bool encloses(const Vec3& point) const;

private:
    /// In the order of the TreeNodes.
    struct Node {
        Mat3 axes;
        Bounds box;           ///< Along the axes.
        double squared_width; ///< Of the box's second longest side.
        Index skip, first, count;
        Index parent = 0, sibling = 0;

        double squared_distance(const Vec3& point) const { return box.squared_distance(axes * point); }
        bool meets_ray(const Vec3& point, const Vec3& direction, double margin) const;
    };

    struct Search {
        Vec3 point;
        double squared; ///< Only what is nearer than this is wanted.
        bool takes_any;
        Vec3 closest;
        Index facet = max_items;
    };

    std::span<const Facet> fit(const FacetTree& tree, Index n);
    void search_below(Index n, Search& search) const;
    void search_all(Search& search) const;
    std::optional<int> winding_along(const Vec3& point, const Vec3& direction) const;

    std::vector<Facet> facets_;
    std::vector<Node> nodes_;
    Bounds bounds_;
    mutable Index last_leaf_ = 0;
};

} // namespace pl
