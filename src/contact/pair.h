// One contact, and its law: a spring across the gap, and one along it that slips by Coulomb's law.
#pragma once

#include "contact/collision_mesh.h"

#include <limits>

namespace pl::contact {

/// The most that a pair's friction can be. It is found beside the positions, by a fixed-point iteration.
struct FrictionLimit {
    double value = 0;
    double trend = 0;  ///< The last change that was asked for.
    int reversals = 0; ///< How often that has turned back without dying down.

    /// One that keeps swinging is followed less and less, so that it closes in on its mean.
    PL_HD FrictionLimit toward(double wanted, double share) const {
        const double change = wanted - value;
        const int count =
            change * trend < -0.5 * trend * trend ? reversals + 1 : max(reversals - (change * trend > 0 ? 1 : 0), 0);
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
    double reach;      ///< It pushes when the gap is less.
    double multiplier; ///< Its spring is longer than that by this much.
    double stiffness, friction;
    Vec3 friction_normal; ///< The normal as friction takes it.
    int age;              ///< How many Newton steps it has been pushing for, in this step of time.
    Vec3 slip;            ///< Along the surface, from where it stuck.
    bool blocked;         ///< It stood in the way. Its plane is kept until the way is clear.
    bool bonded;          ///< To a sticky collider.

    bool active;
    double normal_force; ///< The normal force.
    FrictionLimit limit;
    Vec3 force;            ///< On the first part.
    Mat3 friction_tangent; ///< The tangent of friction.

    PL_HD double gap() const { return dot(normal, sum) + offset; }
    PL_HD double compression() const { return reach + multiplier - gap(); }
    PL_HD Vec3 along_surface(const Vec3& v) const { return v - dot(v, friction_normal) * friction_normal; }
    PL_HD Mat3 tangent() const {
        return active ? friction_tangent + stiffness * outer(normal, normal) : friction_tangent;
    }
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
    PL_HD Vec3 predicted_friction(const Vec3* positions) const {
        const Vec3 predicted = along_surface(force - friction_tangent * (sum_in(positions) - sum));
        return limit.value > 0 ? predicted / max(limit.value, length(predicted)) : Vec3{};
    }

    /// Near an edge the normal swings far for a small move, and would swing the slip of the whole step with it. So
    /// friction follows it less and less.
    PL_HD void relax_friction_normal(const Pair& last, double step_fraction) {
        age = last.age + (last.active && step_fraction > 0 ? 1 : 0);
        const double pace = step_fraction * min(1.0, 9.0 / (age * age + 1e-9));
        friction_normal =
            last.limit.value > 0 ? normalized(last.friction_normal + pace * (normal - last.friction_normal)) : normal;
    }

    /// The lift and the limit follow the gap that the whole Newton step would have given. The force of a pair that the
    /// step knew nothing of will not last, so neither follows that.
    PL_HD void follow(const Pair& last, double step_fraction, bool augmented) {
        multiplier = augmented ? last.multiplier * min(last.stiffness / stiffness, 2.0) : 0;
        limit = last.limit;
        if (step_fraction == 0) {
            return;
        }
        const double predicted = last.gap() + (gap() - last.gap()) / step_fraction;
        const double depth = last.active ? max(reach + multiplier - predicted, 0.0) : 0;
        multiplier += augmented && !bonded ? step_fraction * (max(depth - most_used * reach, 0.0) - multiplier) : 0;
        limit = limit.toward(friction * stiffness * min(depth, reach + multiplier), step_fraction);
    }

    /// How far friction is from what its own normal force would allow.
    PL_HD double friction_error() const {
        const double rubbing = stiffness * length(slip), allowed = friction * normal_force;
        return bonded ? 0 : rubbing < 0.999 * limit.value ? max(rubbing - allowed, 0.0) : abs(rubbing - allowed);
    }

    /// The true tangent of slipping has no stiffness along the slip, and Newton's method would jump back and forth over
    /// the narrow range in which it sticks. This one takes the force for an unknown of its own (Chan, Golub and Mulet
    /// 1999), and is the true one once the force is as `predicted`.
    PL_HD void respond(const Vec3& predicted) {
        active = bonded || compression() > -rounding();
        normal_force = stiffness * (bonded ? compression() : max(compression(), 0.0));
        const double most = bonded ? HUGE_VAL : limit.value, trial = stiffness * length(slip);
        const double share = trial > most ? most / trial : most > 0 ? 1 : 0;
        friction_tangent = add_diagonal(outer(friction_normal, -friction_normal), 1.0);
        if (trial > most) {
            const Mat3 turn = outer(along_surface(predicted), -normalized(slip));
            friction_tangent = friction_tangent - 0.5 * (turn + transpose(turn));
        }
        friction_tangent = (share * stiffness) * friction_tangent;
        slip = share * slip;
        force = normal_force * normal - stiffness * slip;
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
