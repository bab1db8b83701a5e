// The view of colliders, sinks and proxy surfaces that kernels use.
//
// Contact is detected at particles, not at nodes, so a collider may be arbitrarily thin.
#pragma once

#include "exec/atomic.h"
#include "geometry/affine.h"
#include "geometry/solid.h"
#include "math/peak_force.h"
#include "mpm/boundary/contact_points.h"
#include "mpm/step_control.h"

namespace pl::mpm {

/// A sink, one piece of a collider, or a proxy surface. Its solid is in the scene's units, and is
/// in its rest pose unless it is a proxy.
struct ColliderPiece {
    Solid solid;
    Index owner = 0; ///< The number of the collider, or of the sink.
    bool sink = false;
    Vec3 center;
    double radius = HUGE_VAL;   ///< The solid is within this of the centre.
    double distance_factor = 1; ///< The true distance to the solid is at least this times the distance that it reports.
    Index first_facet = max_items; ///< Of a proxy surface.
    bool may_be_thin = false;      ///< Particles on both sides of it may share nodes.

    PL_HD bool is_proxy() const { return first_facet != max_items; }
};

/// A collider's motion between two keys, in cells.
struct MotionSegment {
    double start = 0, degrees = 0, degrees_rate = 0;
    Vec3 axis{0, 0, 1}, about, translate, velocity;
};

/// How a collider or a proxy surface meets a body.
struct ContactLaw {
    float friction = 0;
    ContactPoint::Kind kind = ContactPoint::coulomb;
    bool enabled = true;
    bool is_tied = false; ///< The body's tied particles then have no contact points on it.
};

/// A support has one too, for its motion, and so has a proxy surface, for its friction.
struct Collider {
    ContactLaw law;
    bool moves = false;
    MotionSegment segment;
    Vec3
        moment_offset; ///< Moments are summed about a point near the particles, which is at this offset from the pivot.

    Mat3 turn = Mat3::diagonal(1);
    Vec3 pivot;
    Mat3 ended, begun; ///< The rotations of the previous and the next time step, minus the identity.

    PL_HD void move_to(double time, const PassParameters& pass) {
        pivot = segment.about + segment.translate + (time - segment.start) * segment.velocity;
        if (segment.degrees_rate != 0) {
            turn = rotation_matrix(segment.axis, segment.degrees + segment.degrees_rate * (time - segment.start));
            ended = rotation_change(segment.axis, segment.degrees_rate * pass.previous_dt);
            begun = rotation_change(segment.axis, segment.degrees_rate * pass.next_dt);
        }
    }

    /// The displacement of a point that moved with the collider in the previous time step.
    PL_HD Vec3 carried(const Vec3& start, const PassParameters& pass) const {
        const Vec3 shift = double{pass.previous_dt} * segment.velocity;
        return shift + ended * (start + shift - pivot);
    }

    /// The velocity along the chord of the next time step, so that material stuck to a wheel does not spiral outward.
    PL_HD Vec3 velocity_at(const Vec3& point, const PassParameters& pass) const {
        return segment.velocity + (begun * (point - pivot)) / double{pass.next_dt};
    }

    PL_HD Vec3 placed(const Vec3& rest) const { return pivot + turn * (rest - segment.about); }
    PL_HD Vec3 at_rest(const Vec3& point) const { return segment.about + (point - pivot) * turn; }
};

/// A point of a body's surface that a support or a load acts on, for as long as its particle lasts.
struct SurfacePoint {
    Index id = 0;                         ///< Of the particle.
    Index particle = max_items, slot = 0; ///< Where that is stored, and where its ContactPoint is.
    Index bin = 0;
    Index part = 0; ///< The support's collider, or the load.
    Vec3f axes;     ///< 1 on each that a support constrains. A load has none.
    Vec3 start;
    float rest_area = 0;
    Vec3f foot;                 ///< From the particle to the surface. For a support, that is its lever.
    Vec3f lever, area, impulse; ///< The area is a vector, along the outward normal.
    Index proxy = max_items;    ///< A tie bonds it to this proxy surface, at the anchor.
    ProxyPoint anchor{};
};

/// A load between two keys, as the acceleration of a unit mass by a unit of area.
struct LoadSegment {
    struct Values {
        double pressure = 0;
        Vec3 traction, torque;
    };

    double start = 0;
    Values values, rates;
    Index first = 0, end = 0; ///< Its surface points.
    Vec3 center, twist;       ///< In this time step, the torque is a traction of twist x (place - center).
};

/// Whether a collider has left a particle no room against another, so that it went into one of them.
struct Crushing {
    bool seen = false;
};

/// An impulse and its moment in fixed point, so that sums are deterministic. Each number has a whole part and 30 more
/// bits.
struct ImpulseSum {
    Word whole[6], fraction[6];
};

struct BoundaryView {
    double cell_size;
    const ColliderPiece* pieces;
    Index piece_count;
    bool has_thin_pieces;
    Collider* colliders;
    const Index* movers; ///< The indices of the colliders that move.
    Index mover_count;

    /// Bin b is near pieces[near[k]], for each k from first_near[b] up to first_near[b + 1].
    const Index* first_near;
    const Index* near;
    bool has_near_bins;

    ContactView contacts;
    ProxiesView proxies;
    Crushing* crushing; ///< One for each collider.

    SurfacePoint* surface_points;
    Index surface_point_count;
    LoadSegment* loads;
    Index twisting_loads; ///< The number of loads, or 0 if none has a torque.

    /// Impulses are summed in accounts: one for each collider and support, and then one for each pair of a proxy
    /// surface and a body.
    Index account_count, first_proxy, body_count;
    ImpulseSum* impulse_sums; ///< `shards` for each account, to reduce contention among atomics.
    Index shards;
    double impulse_scale;
    PeakForce* peaks; ///< One for each account.
    /// One for each account of a proxy surface, or null if each surface meets all bodies alike.
    const ContactLaw* proxy_laws;

    PL_HD Index account_of(Index collider, Index body) const {
        return collider < first_proxy ? collider : first_proxy + (collider - first_proxy) * body_count + body;
    }
    PL_HD ContactLaw law_of(Index collider, Index body) const {
        return proxy_laws != nullptr && collider >= first_proxy ? proxy_laws[account_of(collider, body) - first_proxy]
                                                                : colliders[collider].law;
    }
    PL_HD bool is_near(Index bin) const { return first_near[bin] != first_near[bin + 1]; }
};

} // namespace pl::mpm
