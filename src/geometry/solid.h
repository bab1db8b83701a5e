// A shape with its transform applied, as kernels see it.
#pragma once

#include "geometry/facet_tree.h"

namespace pl {

struct Distance {
    double value; ///< Negative inside.
    Vec3 normal;  ///< A unit vector, pointing out of the solid.
};

struct Solid {
    /// Each is the image of a unit form: z < 0; the cube from -1 to 1; the unit ball; x^2 + y^2 < 1, endless or cut
    /// off at z = -1 and 1. A mesh has its vertices transformed already.
    enum class Kind { plane, box, sphere, tube, cylinder, mesh };

    Kind kind = Kind::plane;
    bool inside_out = false;
    bool has_holes = false;
    Vec3 center;
    Mat3 to_unit;
    FacetTreeView tree;

    /// How many times the solid covers a point: more than once where the shells of a mesh overlap.
    PL_HD int cover(const Vec3& point) const {
        if (kind != Kind::mesh) {
            return form_distance(point).value <= 0 ? 1 : 0;
        }
        const bool within_bounds = tree.nodes[0].bounds.squared_distance(point) == 0;
        const int shells = within_bounds ? max(0, static_cast<int>(floor(tree.winding_number(point) + 0.5))) : 0;
        return inside_out ? int{shells == 0} : shells;
    }

    /// The signed distance. It is exact but for spheres and cylinders that are scaled unevenly, where it is right to
    /// first order and, outside, never too large. Outside, and beyond `reach`, it may be given as `reach`.
    PL_HD Distance distance(const Vec3& point, double reach) const {
        return kind == Kind::mesh ? mesh_distance(point, reach) : form_distance(point);
    }

    /// The same, but a mesh has no inside, which spares its winding number. Beyond `reach` it has no normal.
    PL_HD Distance sheet_distance(const Vec3& point, double reach) const {
        if (kind != Kind::mesh) {
            return form_distance(point);
        }
        const Nearest foot = tree.nearest(point, reach);
        return foot.facet != max_items ? Distance{foot.distance, (point - foot.point) / (foot.distance + 1e-300)}
                                       : Distance{reach, {}};
    }

    /// The same, for any kind but a mesh.
    PL_HD Distance form_distance(const Vec3& point) const {
        const Distance plain = unit_distance(to_unit * (point - center));
        return inside_out ? Distance{-plain.value, -plain.normal} : plain;
    }

private:
    PL_HD Distance mesh_distance(const Vec3& point, double reach) const {
        const bool inside = cover(point) > 0;
        const Nearest nearest = tree.nearest(point, inside ? HUGE_VAL : reach);
        if (nearest.facet == max_items) {
            return {reach, {0, 0, 1}};
        }
        const Facet& facet = tree.facets[nearest.facet];
        const Vec3 area = facet.area_vector();
        // On the surface itself, neither the side nor the direction to the nearest point means anything.
        if (nearest.distance <= 1e-9 * length(facet.b - facet.a) + 1e-14 * max_norm(point)) {
            return {0, dot(area, area) > 0 ? normalized(inside_out ? -area : area) : Vec3{0, 0, 1}};
        }
        const double value = inside ? -nearest.distance : nearest.distance;
        return {value, (point - nearest.point) / value};
    }

    /// To the unit sphere, from `unit`. With components of `unit` set to zero it serves for a tube and a slab too.
    PL_HD Distance radial_distance(const Vec3& unit, int axis_if_central) const {
        const double radius = length(unit);
        const Vec3 gradient = radius > 0 ? (unit / radius) * to_unit : to_unit[axis_if_central];
        const double slope = length(gradient);
        return {(radius - 1) / slope, gradient / slope};
    }

    /// To the intersection of two solids whose surfaces meet at right angles.
    PL_HD static Distance intersection(const Distance& a, const Distance& b) {
        if (a.value <= 0 || b.value <= 0) {
            return a.value >= b.value ? a : b;
        }
        const Vec3 away = a.value * a.normal + b.value * b.normal;
        // Where scaling has made the angle oblique, the sum overshoots; projecting it keeps a lower bound.
        return {(a.value * a.value + b.value * b.value) / length(away), normalized(away)};
    }

    PL_HD Distance unit_distance(const Vec3& u) const {
        switch (kind) {
        case Kind::plane:
            return {u.z, to_unit.z};
        case Kind::box:
            return intersection(intersection(radial_distance({u.x, 0, 0}, 0), radial_distance({0, u.y, 0}, 1)),
                                radial_distance({0, 0, u.z}, 2));
        case Kind::tube:
            return radial_distance({u.x, u.y, 0}, 0);
        case Kind::cylinder:
            return intersection(radial_distance({u.x, u.y, 0}, 0), radial_distance({0, 0, u.z}, 2));
        default:
            return radial_distance(u, 0);
        }
    }
};

} // namespace pl
