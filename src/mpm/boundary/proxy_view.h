// Proxy surfaces, which stand for solids during a coupling step: closed meshes whose vertices have mass, and move under
// the particles' impulses.
#pragma once

#include "exec/atomic.h"
#include "geometry/facet_tree.h"
#include "mpm/particles/particles.h"

namespace pl::mpm {

struct ProxyVertex {
    Vec3 position; ///< In the scene's units, as colliders are. The rest is in the grid's.
    Vec3 velocity, acceleration;
    double inverse_mass = 0;
    Vec3 impulse;        ///< The total that it has received in this coupling step.
    double contacts = 0; ///< The weight of the contact points on it, in this time step.
};

/// What a vertex receives in one time step, in fixed point, so that sums are deterministic.
struct ProxySums {
    Word impulse[3], contacts;
};

/// A point of a proxy surface.
struct ProxyPoint {
    Index facet = max_items;
    float b = 0, c = 0; ///< The barycentric weights of the facet's second and third corners.

    PL_HD double weight(int corner) const { return corner == 0 ? 1.0 - b - c : corner == 1 ? b : c; }
};

struct ProxiesView {
    static constexpr double contacts_scale = 0x1p32;

    Index vertex_count;
    ProxyVertex* vertices;
    ProxySums* sums;
    const Triangle* corners;
    const Facet* facets;
    double impulse_scale;

    /// The point of the facet that is nearest to `point`.
    PL_HD ProxyPoint anchor(Index facet, const Vec3& point) const {
        const Facet& own = facets[facet];
        const Vec3 ab = own.b - own.a, ac = own.c - own.a, out = closest_point(own, point) - own.a,
                   normal = cross(ab, ac);
        const double whole = dot(normal, normal) + 1e-300;
        const double b = min(max(dot(cross(out, ac), normal) / whole, 0.0), 1.0);
        const double c = min(max(dot(cross(ab, out), normal) / whole, 0.0), 1 - b);
        return {facet, static_cast<float>(b), static_cast<float>(c)};
    }

    PL_HD Vec3 velocity_at(const ProxyPoint& at) const {
        Vec3 sum;
        for (int k = 0; k < 3; ++k) {
            sum += at.weight(k) * vertices[corners[at.facet][k]].velocity;
        }
        return sum;
    }

    /// The velocity that it gains here if each of its contact points gives it a unit impulse.
    PL_HD float mobility_at(const ProxyPoint& at) const {
        double sum = 0;
        for (int k = 0; k < 3; ++k) {
            const ProxyVertex& vertex = vertices[corners[at.facet][k]];
            sum += at.weight(k) * vertex.contacts * vertex.inverse_mass;
        }
        return static_cast<float>(sum);
    }

    PL_HD void give(const ProxyPoint& at, const Vec3& impulse) const {
        for (int k = 0; k < 9; ++k) {
            atomic_add(&sums[corners[at.facet][k / 3]].impulse[k % 3],
                       impulse_scale * at.weight(k / 3) * impulse[k % 3]);
        }
    }

    PL_HD void count(const ProxyPoint& at) const {
        for (int k = 0; k < 3; ++k) {
            atomic_add(&sums[corners[at.facet][k]].contacts, contacts_scale * at.weight(k));
        }
    }
};

} // namespace pl::mpm
