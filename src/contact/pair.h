// One contact, and its law: a spring across the gap, and one along it that slips by Coulomb's law.
#pragma once

#include "contact/surface.h"

#include <limits>

namespace pl::contact {

/// The most that a pair's friction can be. It is found beside the positions, by a fixed-point iteration.
struct Limit {
    double value = 0;
    double trend = 0; ///< The last change that was asked for.
    int swings = 0;   ///< How often that has turned back without dying down.

    /// One that keeps swinging is followed less and less, so that it closes in on its mean.
    PL_HD Limit toward(double wanted, double share) const {
        const double change = wanted - value;
        const int count =
            change * trend < -0.5 * trend * trend ? swings + 1 : max(swings - (change * trend > 0 ? 1 : 0), 0);
        return {value + share * change / max(count, 1), change != 0 ? change : trend, count};
    }
};

/// Its gap is linear in the positions of its vertices, and exact where it was found.
struct Pair {
    /// Of its gap, the share that a load may use up. The lift bears the rest, as the multiplier of an augmented
    /// Lagrangian does. That takes fewer iterations than a stiffer spring, but is less sure.
    static constexpr double most_used = 0.4;

    PairKey key;
    Index parts[2];
    Index vertices[4];
    double weights[4]; ///< Zero for a collider's vertices, whose share of the gap is in `offset`.
    Vec3 normal;       ///< Toward the first part.
    double offset;
    Vec3 sum; ///< Of the weights times the positions.
    Vec3 point;
    double reach; ///< It pushes when the gap is less.
    double lift;  ///< Its spring is longer than that by this much.
    double stiffness, friction;
    Vec3 upright; ///< The normal as friction takes it.
    int age;      ///< How many Newton steps it has been pushing for, in this step of time.
    Vec3 slip;    ///< Along the surface, from where it stuck.
    bool blocked; ///< It stood in the way. Its plane is kept until the way is clear.
    bool bonded;  ///< To a sticky collider.

    bool active;
    double push; ///< The normal force.
    Limit limit;
    Vec3 force; ///< On the first part.
    Mat3 grip;  ///< The tangent of friction.

    PL_HD double gap() const { return dot(normal, sum) + offset; }
    PL_HD double squeeze() const { return reach + lift - gap(); }
    PL_HD Vec3 along_surface(const Vec3& v) const { return v - dot(v, upright) * upright; }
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
        return limit.value > 0 ? foretold / max(limit.value, length(foretold)) : Vec3{};
    }

    /// Near an edge the normal swings far for a small move, and would swing the slip of the whole step with it. So
    /// friction follows it less and less.
    PL_HD void settle_upright(const Pair& last, double stride) {
        age = last.age + (last.active && stride > 0 ? 1 : 0);
        const double pace = stride * min(1.0, 9.0 / (age * age + 1e-9));
        upright = last.limit.value > 0 ? normalized(last.upright + pace * (normal - last.upright)) : normal;
    }

    /// The lift and the limit follow the gap that the whole Newton step would have given. The force of a pair that the
    /// step knew nothing of will not last, so neither follows that.
    PL_HD void follow(const Pair& last, double stride, bool lifting) {
        lift = lifting ? last.lift * min(last.stiffness / stiffness, 2.0) : 0;
        limit = last.limit;
        if (stride == 0) {
            return;
        }
        const double foretold = last.gap() + (gap() - last.gap()) / stride;
        const double depth = last.active ? max(reach + lift - foretold, 0.0) : 0;
        lift += lifting && !bonded ? stride * (max(depth - most_used * reach, 0.0) - lift) : 0;
        limit = limit.toward(friction * stiffness * min(depth, reach + lift), stride);
    }

    /// How far friction is from what its own normal force would allow.
    PL_HD double friction_error() const {
        const double rubbing = stiffness * length(slip), allowed = friction * push;
        return bonded ? 0 : rubbing < 0.999 * limit.value ? max(rubbing - allowed, 0.0) : abs(rubbing - allowed);
    }

    /// The true tangent of slipping has no stiffness along the slip, and Newton's method would jump back and forth over
    /// the narrow range in which it sticks. This one takes the force for an unknown of its own (Chan, Golub and Mulet
    /// 1999), and is the true one once the force is as `foretold`.
    PL_HD void respond(const Vec3& foretold) {
        active = bonded || squeeze() > -rounding();
        push = stiffness * (bonded ? squeeze() : max(squeeze(), 0.0));
        const double most = bonded ? HUGE_VAL : limit.value, trial = stiffness * length(slip);
        const double share = trial > most ? most / trial : most > 0 ? 1 : 0;
        grip = add_diagonal(outer(upright, -upright), 1.0);
        if (trial > most) {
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
