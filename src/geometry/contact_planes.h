// The planes that keep a moving point out of a solid, or on its own side of a sheet.
#pragma once

#include "geometry/solid.h"

namespace pl {

/// A smooth or convex surface needs one plane. In a fold of a mesh there are more.
struct ContactPlanes {
    static constexpr int most = 4;

    Distance planes[most]; ///< The nearest first.
    int count = 0;
    double nearest = 0;     ///< The distance to the surface, or the horizon.
    double free = HUGE_VAL; ///< If the planes were too few, the point is safe only this far.
    Index facets[most]{};   ///< Of a mesh, that of each plane.
};

struct ContactPlaneQuery {
    Vec3 point;
    double reach;          ///< Planes are wanted within this distance.
    double horizon;        ///< No surface is sought beyond this.
    double contact_offset; ///< The point will come no nearer to a plane than this, or than it is.
    bool deep;             ///< Whether it matters that the point is inside a mesh, and beyond the horizon.
};

namespace contact_plane_steps {

/// Whether a point is so far in front of a plane that the moving point could still reach it.
PL_HD bool in_front(const Vec3& point, const Distance& plane, const ContactPlaneQuery& query) {
    return plane.value + dot(plane.normal, point - query.point) >
           0.5 * min(plane.value, query.contact_offset) + 1e-4 * query.contact_offset;
}

/// Skips the facets that the planes hide.
struct Exposed {
    const ContactPlanes* nearby;
    const ContactPlaneQuery* query;

    PL_HD bool operator()(const Facet& facet) const {
        for (int p = 0; p < nearby->count; ++p) {
            const Distance& plane = nearby->planes[p];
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
PL_HD Distance plane_of(const Facet& facet, const Nearest& found, const ContactPlanes& nearby,
                        const ContactPlaneQuery& query) {
    bool across = found.distance > 1e-6 * query.contact_offset;
    for (int p = 0; p < nearby.count; ++p) {
        across = across && in_front(found.point, nearby.planes[p], query);
    }
    if (const Vec3 area = facet.area_vector(); !across && dot(area, area) > 0) {
        const Vec3 normal = normalized(area);
        const double height = dot(normal, query.point - facet.a);
        return {abs(height), height < 0 ? -normal : normal};
    }
    return {found.distance, found.distance > 0 ? (query.point - found.point) / found.distance : Vec3{0, 0, 1}};
}

/// Whether a point that is nearest to this plane is in a closed mesh. Directly in front of a facet, no winding number
/// is needed.
PL_HD bool is_inside(const Solid& solid, const Facet& facet, const Distance& plane, const Vec3& point) {
    const Vec3 area = solid.inside_out ? -facet.area_vector() : facet.area_vector();
    return !solid.has_holes && dot(plane.normal, area) <= 0.9 * length(area) && solid.cover(point) > 0;
}

} // namespace contact_plane_steps

/// A mesh with holes is a sheet, which has two sides and no inside.
PL_HD ContactPlanes contact_planes_of(const Solid& solid, const ContactPlaneQuery& query) {
    using namespace contact_plane_steps;
    ContactPlanes nearby;
    if (solid.kind != Solid::Kind::mesh) {
        nearby.planes[0] = solid.distance(query.point, query.horizon);
        nearby.nearest = nearby.planes[0].value;
        nearby.count = nearby.nearest < query.reach ? 1 : 0;
        return nearby;
    }
    for (;;) {
        const bool first = nearby.count == 0;
        const Nearest found =
            solid.tree.nearest(query.point, first ? query.horizon : query.reach, Exposed{&nearby, &query});
        nearby.nearest = first ? found.distance : nearby.nearest;
        if (found.facet == max_items) {
            if (first && query.deep && !solid.has_holes && solid.cover(query.point) > 0) {
                return {{{-query.horizon, {0, 0, 1}}}, 1, -query.horizon};
            }
            return nearby;
        }
        const Facet& facet = solid.tree.facets[found.facet];
        const Distance plane = plane_of(facet, found, nearby, query);
        if (first && (query.deep || found.distance < query.reach) && is_inside(solid, facet, plane, query.point)) {
            return {{{-plane.value, -plane.normal}}, 1, -plane.value, HUGE_VAL, {found.facet}};
        }
        if (found.distance >= query.reach || nearby.count == ContactPlanes::most) {
            nearby.free = found.distance < query.reach ? 0.9 * found.distance : HUGE_VAL;
            return nearby;
        }
        nearby.facets[nearby.count] = found.facet;
        nearby.planes[nearby.count++] = plane;
    }
}

} // namespace pl
