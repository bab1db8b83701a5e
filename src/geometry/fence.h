// The planes that keep a moving point out of a solid, or on its own side of a sheet.
#pragma once

#include "geometry/solid.h"

namespace pl {

/// A smooth or convex surface needs one plane. In a fold of a mesh there are more.
struct Fence {
    static constexpr int most = 4;

    Distance planes[most]; ///< The nearest first.
    int count = 0;
    double nearest = 0;     ///< The distance to the surface, or the horizon.
    double free = HUGE_VAL; ///< If the planes were too few, the point is safe only this far.
    Index facets[most]{};   ///< Of a mesh, that of each plane.
};

struct FenceQuery {
    Vec3 point;
    double reach;   ///< Planes are wanted within this distance.
    double horizon; ///< No surface is sought beyond this.
    double skin;    ///< The point will come no nearer to a plane than this, or than it is.
    bool deep;      ///< Whether it matters that the point is inside a mesh, and beyond the horizon.
};

namespace fence_steps {

/// Whether a point stands clear of a plane, so that keeping to the plane does not keep us from it.
PL_HD bool in_front(const Vec3& point, const Distance& plane, const FenceQuery& query) {
    return plane.value + dot(plane.normal, point - query.point) >
           0.5 * min(plane.value, query.skin) + 1e-4 * query.skin;
}

/// Passes over the facets that the planes hide.
struct Exposed {
    const Fence* fence;
    const FenceQuery* query;

    PL_HD bool operator()(const Facet& facet) const {
        for (int p = 0; p < fence->count; ++p) {
            const Distance& plane = fence->planes[p];
            if (!in_front(facet.a, plane, *query) && !in_front(facet.b, plane, *query) &&
                !in_front(facet.c, plane, *query)) {
                return false;
            }
        }
        return true;
    }
};

/// The plane across the line to a facet's nearest point. If that point is hidden, the facet rises from behind another,
/// as a ramp does from a floor, and its own plane is the one to slide along.
PL_HD Distance plane_of(const Facet& facet, const Nearest& found, const Fence& fence, const FenceQuery& query) {
    bool across = found.distance > 1e-6 * query.skin;
    for (int p = 0; p < fence.count; ++p) {
        across = across && in_front(found.point, fence.planes[p], query);
    }
    if (const Vec3 area = facet.area_vector(); !across && dot(area, area) > 0) {
        const Vec3 normal = normalized(area);
        const double height = dot(normal, query.point - facet.a);
        return {abs(height), height < 0 ? -normal : normal};
    }
    return {found.distance, found.distance > 0 ? (query.point - found.point) / found.distance : Vec3{0, 0, 1}};
}

/// Whether a point that is nearest to this plane is in a closed mesh. Straight before a facet, it needs no count.
PL_HD bool is_inside(const Solid& solid, const Facet& facet, const Distance& plane, const Vec3& point) {
    const Vec3 area = solid.inside_out ? -facet.area_vector() : facet.area_vector();
    return !solid.has_holes && dot(plane.normal, area) <= 0.9 * length(area) && solid.cover(point) > 0;
}

} // namespace fence_steps

/// A mesh with holes is a sheet, which has two sides and no inside.
PL_HD Fence fence_of(const Solid& solid, const FenceQuery& query) {
    using namespace fence_steps;
    Fence fence;
    if (solid.kind != Solid::Kind::mesh) {
        fence.planes[0] = solid.distance(query.point, query.horizon);
        fence.nearest = fence.planes[0].value;
        fence.count = fence.nearest < query.reach ? 1 : 0;
        return fence;
    }
    for (;;) {
        const bool first = fence.count == 0;
        const Nearest found =
            solid.tree.nearest(query.point, first ? query.horizon : query.reach, Exposed{&fence, &query});
        fence.nearest = first ? found.distance : fence.nearest;
        if (found.facet == max_items) {
            if (first && query.deep && !solid.has_holes && solid.cover(query.point) > 0) {
                return {{{-query.horizon, {0, 0, 1}}}, 1, -query.horizon};
            }
            return fence;
        }
        const Facet& facet = solid.tree.facets[found.facet];
        const Distance plane = plane_of(facet, found, fence, query);
        if (first && (query.deep || found.distance < query.reach) && is_inside(solid, facet, plane, query.point)) {
            return {{{-plane.value, -plane.normal}}, 1, -plane.value, HUGE_VAL, {found.facet}};
        }
        if (found.distance >= query.reach || fence.count == Fence::most) {
            fence.free = found.distance < query.reach ? 0.9 * found.distance : HUGE_VAL;
            return fence;
        }
        fence.facets[fence.count] = found.facet;
        fence.planes[fence.count++] = plane;
    }
}

} // namespace pl
