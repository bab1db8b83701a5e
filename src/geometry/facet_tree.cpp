#include "geometry/facet_tree.h"

#include <algorithm>

namespace pl {
namespace {

constexpr Index leaf_size = 6;

/// A node is a dipole from this many of its radii away.
constexpr double far_radii = 2.5;

TreeNode summarize(std::span<const Facet> facets) {
    TreeNode node{};
    Vec3 moment;
    double area = 0;
    for (const Facet& facet : facets) {
        node.bounds = node.bounds.with(facet.a).with(facet.b).with(facet.c);
        node.area_vector += facet.area_vector();
        const double own_area = length(facet.area_vector());
        moment += own_area * facet.center();
        area += own_area;
    }
    node.center = area > 0 ? moment / area : node.bounds.center();
    for (const Facet& facet : facets) {
        for (const Vec3& out : {facet.a - node.center, facet.b - node.center, facet.c - node.center}) {
            node.far_squared = max(node.far_squared, far_radii * far_radii * dot(out, out));
        }
    }
    return node;
}

void build(FacetTree& tree, Index first, Index count) {
    const std::span facets = std::span(tree.facets).subspan(first, count);
    const std::size_t self = tree.nodes.size();
    tree.nodes.push_back(summarize(facets));
    if (count <= leaf_size) {
        tree.nodes[self].first = first;
        tree.nodes[self].count = count;
    } else {
        Bounds centers;
        for (const Facet& facet : facets) {
            centers = centers.with(facet.a + facet.b + facet.c);
        }
        const Vec3 spread = centers.size();
        const int axis = spread.x >= max(spread.y, spread.z) ? 0 : spread.y >= spread.z ? 1 : 2;
        std::ranges::nth_element(facets, facets.begin() + count / 2, {},
                                 [axis](const Facet& facet) { return facet.a[axis] + facet.b[axis] + facet.c[axis]; });
        build(tree, first, count / 2);
        build(tree, first + count / 2, count - count / 2);
    }
    tree.nodes[self].skip = static_cast<Index>(tree.nodes.size());
}

} // namespace

FacetTree::FacetTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    facets.reserve(triangles.size());
    for (const Triangle& triangle : triangles) {
        facets.push_back(facet_of(vertices, triangle));
    }
    build(*this, 0, static_cast<Index>(facets.size()));
}

} // namespace pl
