#include "geometry/oriented_tree.h"

#include "math/svd.h"

#include <algorithm>

namespace pl {
namespace {

/// A ray that passes an edge within this share of the surface's size could be counted by both its facets, or neither.
constexpr double edge_margin = 1e-9;

Mat3 principal_axes(std::span<const Facet> facets) {
    Vec3 sum;
    Mat3 squares;
    for (const Facet& facet : facets) {
        for (const Vec3& out : {facet.a - facets[0].a, facet.b - facets[0].a, facet.c - facets[0].a}) {
            sum += out;
            squares = squares + outer(out, out);
        }
    }
    const Mat3 spread = squares - (1 / (3 * static_cast<double>(facets.size()))) * outer(sum, sum);
    return trace(spread) > 0 ? principal_of<4>((1 / trace(spread)) * spread).axes : Mat3::diagonal(1);
}

double half_area(const Bounds& box) {
    const Vec3 size = box.size();
    return size.x * size.y + size.y * size.z + size.z * size.x;
}

/// The facet's point that is closest, if its squared distance is less than `most`.
std::optional<Vec3> closest_within(const Facet& facet, const Vec3& point, double most) {
    const Vec3 normal = cross(facet.b - facet.a, facet.c - facet.a);
    const double height = dot(normal, point - facet.a), room = most * dot(normal, normal) - height * height;
    // Its plane rules out most facets, and the line of an edge most of the rest.
    const auto is_beyond = [&](const Vec3& from, const Vec3& to) {
        const double out = dot(cross(to - from, normal), point - from);
        return out > 0 && out * out > room * dot(to - from, to - from);
    };
    if (room < 0 || is_beyond(facet.a, facet.b) || is_beyond(facet.b, facet.c) || is_beyond(facet.c, facet.a)) {
        return {};
    }
    const Vec3 closest = closest_point(facet, point);
    return dot(point - closest, point - closest) < most ? std::optional(closest) : std::nullopt;
}

/// 1 if the ray leaves through the facet, -1 if it enters, and 0 if it misses. Nothing if it is too close to call.
std::optional<int> crossing_of(const Facet& facet, const Vec3& point, const Vec3& direction, double margin) {
    const Vec3 corners[3] = {facet.a - point, facet.b - point, facet.c - point};
    int left = 0, right = 0;
    for (int k = 0; k < 3; ++k) {
        const Vec3 edge = corners[(k + 1) % 3] - corners[k];
        const double side = dot(direction, cross(corners[k], edge)), least = margin * max_norm(edge);
        left += side > least ? 1 : 0;
        right += side < -least ? 1 : 0;
    }
    if (left > 0 && right > 0) {
        return 0;
    }
    if (left + right < 3) {
        return {};
    }
    const int sign = left > 0 ? 1 : -1;
    return sign * dot(corners[0], facet.area_vector()) > 0 ? sign : 0;
}

} // namespace

OrientedTree::OrientedTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    FacetTree tree(vertices, triangles);
    facets_ = std::move(tree.facets);
    bounds_ = tree.nodes[0].bounds;
    nodes_.resize(tree.nodes.size());
    fit(tree, 0);
}

/// Fits a node and those below it, and returns their facets.
std::span<const Facet> OrientedTree::fit(const FacetTree& tree, Index n) {
    const TreeNode& plain = tree.nodes[n];
    std::span<const Facet> own = facets().subspan(plain.first, plain.count);
    if (plain.count == 0) {
        const std::span<const Facet> left = fit(tree, n + 1), right = fit(tree, tree.nodes[n + 1].skip);
        const Index second = tree.nodes[n + 1].skip;
        nodes_[n + 1].parent = nodes_[second].parent = n;
        nodes_[n + 1].sibling = second;
        nodes_[second].sibling = n + 1;
        own = {left.data(), left.size() + right.size()};
    }
    const Mat3 axes = principal_axes(own);
    Bounds box;
    for (const Facet& facet : own) {
        box = box.with(axes * facet.a).with(axes * facet.b).with(axes * facet.c);
    }
    Node& node = nodes_[n] = {axes, box, 0, plain.skip, plain.first, plain.count};
    if (!(half_area(box) < half_area(plain.bounds))) {
        node.axes = Mat3::diagonal(1);
        node.box = plain.bounds;
    }
    const Vec3 size = node.box.size();
    const double width = max(min(size.x, size.y), min(max(size.x, size.y), size.z));
    node.squared_width = width * width;
    return own;
}

void OrientedTree::search_below(Index n, Search& search) const {
    const Node& node = nodes_[n];
    for (Index f = node.first; f < node.first + node.count; ++f) {
        if (const std::optional<Vec3> closest = closest_within(facets_[f], search.point, search.squared)) {
            search.squared = search.takes_any ? 0 : dot(search.point - *closest, search.point - *closest);
            search.closest = *closest;
            search.facet = f;
            last_leaf_ = n;
        }
    }
    if (node.count == 0) {
        std::pair near{nodes_[n + 1].squared_distance(search.point), n + 1};
        std::pair far{nodes_[nodes_[n + 1].skip].squared_distance(search.point), nodes_[n + 1].skip};
        if (far.first < near.first) {
            std::swap(near, far);
        }
        if (near.first < search.squared) {
            search_below(near.second, search);
        }
        if (far.first < search.squared) {
            search_below(far.second, search);
        }
    }
}

/// Most queries are near the one before, so the search spreads from the last one's leaf, or from the first node above
/// it that is near this point.
void OrientedTree::search_all(Search& search) const {
    Index n = last_leaf_;
    while (n != 0 && nodes_[n].squared_distance(search.point) > min(search.squared, nodes_[n].squared_width)) {
        n = nodes_[n].parent;
    }
    search_below(n, search);
    for (; n != 0 && search.squared > 0; n = nodes_[n].parent) {
        if (nodes_[nodes_[n].sibling].squared_distance(search.point) < search.squared) {
            search_below(nodes_[n].sibling, search);
        }
    }
}

Nearest OrientedTree::nearest(const Vec3& point, double reach) const {
    Search search{point, reach * reach, false, point};
    search_all(search);
    return {search.facet != max_items ? sqrt(search.squared) : reach, search.closest, search.facet};
}

bool OrientedTree::is_within(const Vec3& point, double reach) const {
    Search search{point, reach * reach, true, point};
    search_all(search);
    return search.facet != max_items;
}

bool OrientedTree::Node::meets_ray(const Vec3& point, const Vec3& direction, double margin) const {
    const Vec3 start = axes * point, along = axes * direction;
    const Vec3 low = box.min - splat(margin) - start, high = box.max + splat(margin) - start;
    const Vec3 one{low.x / along.x, low.y / along.y, low.z / along.z};
    const Vec3 other{high.x / along.x, high.y / along.y, high.z / along.z};
    const Vec3 enter = min(one, other), leave = max(one, other);
    return !(max(max(enter.x, enter.y), max(enter.z, 0.0)) > min(min(leave.x, leave.y), leave.z));
}

std::optional<int> OrientedTree::winding_along(const Vec3& point, const Vec3& direction) const {
    const double margin = edge_margin * max(max_norm(bounds_.min), max_norm(bounds_.max));
    int winding = 0;
    for (Index n = 0; n < nodes_.size();) {
        const Node& node = nodes_[n];
        if (!node.meets_ray(point, direction, margin)) {
            n = node.skip;
            continue;
        }
        for (const Facet& facet : facets().subspan(node.first, node.count)) {
            const std::optional<int> crossing = crossing_of(facet, point, direction, margin);
            if (!crossing) {
                return {};
            }
            winding += *crossing;
        }
        ++n;
    }
    return winding;
}

bool OrientedTree::encloses(const Vec3& point) const {
    // No face of a design is likely to be parallel to these.
    for (const Vec3& direction : {Vec3{0.5377, 0.6831, 0.4943}, {-0.7219, 0.3163, 0.6155}, {0.3571, -0.8291, 0.4302}}) {
        if (const std::optional<int> winding = winding_along(point, direction)) {
            return *winding > 0;
        }
    }
    double angle = 0;
    for (const Facet& facet : facets_) {
        angle += solid_angle(facet, point);
    }
    return angle > 2 * std::numbers::pi;
}

} // namespace pl
