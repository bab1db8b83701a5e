// The view of colliders, sinks and proxy surfaces that kernels use.
//
// Contact is detected at particles, not at nodes, so a collider may be arbitrarily thin. A particle that touches one
// constrains the nodes of its stencil that lie behind the tangent plane, and those nodes then obey Coulomb's law.
#pragma once

#include "exec/atomic.h"
#include "geometry/affine.h"
#include "geometry/solid.h"
#include "math/peak_force.h"
#include "mpm/proxy_view.h"
#include "mpm/step_control.h"

namespace pl::mpm {

/// A sink, one piece of a collider, or a proxy surface paired with one body. Its solid is in the scene's units, and is
/// in its rest pose unless it is a proxy.
struct ColliderPiece {
    Solid solid;
    Index owner = 0; ///< The number of the collider, or of the sink.
    bool sink = false;
    Vec3 center;
    double radius = HUGE_VAL;   ///< The solid is within this of the centre.
    double distance_factor = 1; ///< The true distance to the solid is at least this times the distance that it reports.
    /// A proxy surface has a separate piece and collider for each body, so that each pair has its own sum of impulses.
    Index body = max_items, first_facet = 0;

    PL_HD bool is_proxy() const { return body != max_items; }
};

/// A collider's motion between two keys, in cells.
struct MotionSegment {
    double start = 0, degrees = 0, degrees_rate = 0;
    Vec3 axis{0, 0, 1}, about, translate, velocity;
};

struct Collider {
    float friction = 0;
    bool stick = false, moves = false;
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

    PL_HD Vec3 at_rest(const Vec3& point) const { return segment.about + (point - pivot) * turn; }
};

/// A constraint is packed into one Word, so that an atomic maximum picks the same one whatever the order of the
/// threads. From the top bit: stick, the state, 9 bits of the particle's weight, 16 of the piece, and twice 18 of the
/// normal.
struct NodeConstraint {
    static constexpr int sides = 6; ///< A node has one constraint for each signed axis that a normal may be closest to.
    static constexpr Index max_pieces = 1 << 16;
    /// Nodes this far in front of a surface are constrained too, so that the surface on the grid is not always behind
    /// the true one. The value is one that round numbers in a scene are unlikely to hit.
    static constexpr float band = 0.27F;

    /// A tangent plane extends past the edge of its collider, so a constraint in the first two states must still be
    /// checked at the node.
    enum State { from_within, from_without, refused, firm };

    int side;
    Word bits;

    PL_HD static NodeConstraint of(const Vec3f& normal, Index piece, bool stick, State state) {
        const float most = max_norm(normal);
        const int axis = abs(normal.x) == most ? 0 : abs(normal.y) == most ? 1 : 2;
        const auto code = [&](int other) {
            return static_cast<Word>(floor(normal[other % 3] / most * scale + zero + 0.5F));
        };
        return {2 * axis + (normal[axis] < 0 ? 1 : 0), Word{stick} << 63 | static_cast<Word>(state) << 61 |
                                                           Word{piece} << 36 | code(axis + 1) << 18 | code(axis + 2)};
    }

    PL_HD Word weighted(float weight) const {
        return bits | static_cast<Word>(min(max(weight, 0.0F), 0.49F) * 1024) << 52;
    }
    PL_HD NodeConstraint in_state(State next) const {
        return {side, (bits & ~(Word{3} << 61)) | static_cast<Word>(next) << 61};
    }

    PL_HD State state() const { return static_cast<State>(bits >> 61 & 3); }
    PL_HD Index piece() const { return static_cast<Index>(bits >> 36) % max_pieces; }
    PL_HD Vec3f normal() const {
        const auto slope = [&](int shift) { return (static_cast<float>(bits >> shift & 0x3ffff) - zero) / scale; };
        const float chief = side % 2 == 0 ? 1.0F : -1.0F, a = slope(18), b = slope(0);
        return normalized(side < 2 ? Vec3f{chief, a, b} : side < 4 ? Vec3f{b, chief, a} : Vec3f{a, b, chief});
    }

private:
    static constexpr float zero = 1 << 17, scale = zero - 1;
};

/// The constraints on the nodes of one block.
struct BlockConstraints {
    bool any[block_nodes];
    Word sides[block_nodes][NodeConstraint::sides];
};

/// For each of those constraints, its point on a proxy surface.
struct BlockAnchors {
    SurfacePoint sides[block_nodes][NodeConstraint::sides];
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
    Collider* colliders;
    const Index* movers; ///< The indices of the colliders that move.
    Index mover_count;

    /// Bin b is near pieces[near[k]], for each k from first_near[b] up to first_near[b + 1].
    const Index* first_near;
    const Index* near;

    // Only the blocks of those bins have constraints.
    Index constrained_count;
    const Index* constrained_blocks;
    const Index* constraints_of_block;
    BlockConstraints* constraints;

    ProxiesView proxies;
    BlockAnchors* anchors; ///< Parallel to `constraints`, if there are proxy surfaces.

    ImpulseSum* impulse_sums; ///< `shards` for each collider, to reduce contention among atomics.
    Index shards;
    double impulse_scale;
    PeakForce* peaks; ///< One for each collider.
    Index collider_count;

    PL_HD bool is_near(Index bin) const { return first_near[bin] != first_near[bin + 1]; }
};

} // namespace pl::mpm
