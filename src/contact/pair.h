// One contact, and its law: a spring across the gap, and one along it that slips by Coulomb's law.
#pragma once

#include "contact/surface.h"

#include <limits>

namespace pl::contact {

/// Its gap is linear in the positions of its vertices, and exact where it was found.
struct Pair {
    PairKey key;
    Index parts[2];
    Index vertices[4];
    double weights[4]; ///< Zero for a collider's vertices, whose share of the gap is in `offset`.
    Vec3 normal;       ///< Toward the first part.
    double offset;
    Vec3 sum; ///< Of the weights times the positions.
    Vec3 point;
    double reach; ///< It pushes when the gap is less.
    double stiffness, friction;
    Vec3 slip;    ///< Along the surface, from where it stuck.
    bool blocked; ///< It stood in the way. Its plane is kept until the way is clear.
    bool bonded;  ///< To a sticky collider.

    bool active;
    double push, limit; ///< The normal force, and the most that friction can be.
    Vec3 force;         ///< On the first part.
    Mat3 grip;          ///< The tangent of friction.

    PL_HD double gap() const { return dot(normal, sum) + offset; }
    PL_HD Vec3 along_surface(const Vec3& v) const { return v - dot(v, normal) * normal; }
    PL_HD Mat3 tangent() const { return active ? grip + stiffness * outer(normal, normal) : grip; }
    PL_HD double rounding() const {
        return 4 * std::numeric_limits<double>::epsilon() * (max_norm(point) + abs(offset));
    }

    PL_HD Vec3 sum_in(const Vec3* positions) const {
        Vec3 total;
        for (int k = 0; k < 4; ++k) {
            total += weights[k] * positions[vertices[k]];
        }
        return total;
    }

    /// The share of its limit, as a vector, that its own tangent expects friction to have at these positions.
    PL_HD Vec3 foretold_friction(const Vec3* positions) const {
        const Vec3 foretold = along_surface(force - grip * (sum_in(positions) - sum));
        return limit > 0 ? foretold / max(limit, length(foretold)) : Vec3{};
    }

    /// A gap that has closed gives no more friction: that force will not last.
    PL_HD double own_limit() const {
        return bonded ? HUGE_VAL : friction * stiffness * min(max(reach - gap(), 0.0), reach);
    }

    /// The true tangent of slipping has no stiffness along the slip, and Newton's method would jump back and forth over
    /// the narrow range in which it sticks. This one takes the force for an unknown of its own (Chan, Golub and Mulet
    /// 1999), and is the true one once the force is as `foretold`.
    PL_HD void respond(const Vec3& foretold) {
        active = bonded || reach - gap() > -rounding();
        push = stiffness * (bonded ? reach - gap() : max(reach - gap(), 0.0));
        const double trial = stiffness * length(slip), share = trial > limit ? limit / trial : limit > 0 ? 1 : 0;
        grip = add_diagonal(outer(normal, -normal), 1.0);
        if (trial > limit) {
            const Mat3 turn = outer(along_surface(foretold), -normalized(slip));
            grip = grip - 0.5 * (turn + transpose(turn));
        }
        grip = (share * stiffness) * grip;
        slip = share * slip;
        force = push * normal - stiffness * slip;
    }
};

/// Pairs in the order of their keys.
struct PairList {
    const Pair* pairs;
    Index count;

    /// Null if it is not there.
    PL_HD const Pair* find(PairKey key) const {
        const Index at = first_where(count, [&](Index i) { return pairs[i].key >= key; });
        return at < count && pairs[at].key == key ? pairs + at : nullptr;
    }
};

inline PairList list_of(const Buffer<Pair>& pairs) {
    return {pairs.data(), static_cast<Index>(pairs.size())};
}

} // namespace pl::contact
