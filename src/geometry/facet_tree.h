// A bounding volume hierarchy over triangles, for distances and winding numbers on host and device.
#pragma once

#include "geometry/triangle.h"
#include "pliant/base/integers.h"
#include "pliant/mesh.h"

#include <numbers>
#include <span>
#include <vector>

namespace pl {

/// Nodes are stored depth first: an inner node's first child follows it, and the second is at the first's `skip`.
struct TreeNode {
    Bounds bounds;
    Vec3 center;        ///< Of the facets below, weighted by area.
    Vec3 area_vector;   ///< Their sum.
    double far_squared; ///< Beyond this squared distance from `center`, they look like one dipole.
    Index skip;         ///< The first node that is not below this one.
    Index first, count; ///< A leaf's facets. An inner node has a count of 0.
};

struct Nearest {
    double distance;
    Vec3 point;
    Index facet; ///< max_items if there was none within reach.
};

struct EveryFacet {
    PL_HD bool operator()(const Facet& /*facet*/) const { return true; }
};

struct FacetTreeView {
    const TreeNode* nodes = nullptr;
    const Facet* facets = nullptr;

    /// 1 inside a closed surface and 0 outside; across a hole it passes smoothly from one to the other. Distant nodes
    /// count as dipoles (Barill et al. 2018), which is right to a few hundredths.
    PL_HD double winding_number(const Vec3& point) const {
        double angle = 0;
        for (Index n = 0; n < nodes[0].skip;) {
            const TreeNode& node = nodes[n];
            const Vec3 away = node.center - point;
            const double squared = dot(away, away);
            if (squared > node.far_squared) {
                angle += dot(away, node.area_vector) / (squared * sqrt(squared));
                n = node.skip;
                continue;
            }
            for (Index f = node.first; f < node.first + node.count; ++f) {
                angle += solid_angle(facets[f], point);
            }
            ++n;
        }
        return angle / (4 * std::numbers::pi);
    }

    /// The nearest point on the facets for which wanted(facet) is true.
    template <class Filter = EveryFacet>
    PL_HD Nearest nearest(const Vec3& point, double reach, const Filter& wanted = {}) const {
        Nearest best{reach, point, max_items};
        double best_squared = reach * reach;
        Index stack[34] = {0}; // Median splits keep the tree under 32 levels.
        for (int pending = 1; pending > 0;) {
            const Index n = stack[--pending];
            const TreeNode& node = nodes[n];
            if (node.bounds.squared_distance(point) >= best_squared) {
                continue;
            }
            for (Index f = node.first; f < node.first + node.count; ++f) {
                const Vec3 area = facets[f].area_vector();
                const double height = dot(area, point - facets[f].a); // Its plane alone rules out most facets.
                if (height * height > best_squared * dot(area, area) || !wanted(facets[f])) {
                    continue;
                }
                const Vec3 closest = closest_point(facets[f], point);
                if (const double squared = dot(point - closest, point - closest); squared < best_squared) {
                    best_squared = squared;
                    best = {sqrt(squared), closest, f};
                }
            }
            if (node.count == 0) {
                const Index left = n + 1, right = nodes[left].skip;
                const bool left_first =
                    nodes[left].bounds.squared_distance(point) <= nodes[right].bounds.squared_distance(point);
                stack[pending++] = left_first ? right : left;
                stack[pending++] = left_first ? left : right;
            }
        }
        return best;
    }
};

/// The tree in host memory.
struct FacetTree {
    std::vector<Facet> facets; ///< In the order of the leaves.
    std::vector<Index> order;  ///< The triangle of each.
    std::vector<TreeNode> nodes;

    /// There is at least one triangle.
    FacetTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

    FacetTreeView view() const { return {nodes.data(), facets.data()}; }
};

inline Facet facet_of(std::span<const Vec3> vertices, const Triangle& triangle) {
    return {vertices[triangle[0]], vertices[triangle[1]], vertices[triangle[2]]};
}

inline double area_of(std::span<const Index> chosen, std::span<const Vec3> vertices,
                      std::span<const Triangle> triangles) {
    double area = 0;
    for (const Index t : chosen) {
        area += length(facet_of(vertices, triangles[t]).area_vector());
    }
    return area;
}

} // namespace pl
