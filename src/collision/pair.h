// One contact pair and its law: a penalty spring along the normal, and a tangential one that slips by Coulomb's law.
#pragma once

#include "collision/collision_mesh.h"

#include <limits>

namespace pl::collision {

/// The largest friction force that a pair can carry. It is updated by fixed-point iteration, alongside Newton's method.
struct FrictionLimit {
    double value = 0;
    double trend = 0;  ///< The last change that was wanted.
    int reversals = 0; ///< How often that change has reversed without getting smaller.

    /// A limit that oscillates is under-relaxed more and more, so that it converges to its mean.
    PL_HD FrictionLimit toward(double wanted, double share) const {
        const double change = wanted - value;
        const int count =
            change * trend < -0.5 * trend * trend ? reversals + 1 : max(reversals - (change * trend > 0 ? 1 : 0), 0);
        return {value + share * change / max(count, 1), change != 0 ? change : trend, count};
    }
};

/// How far the force that Gauss-Seidel finds for a pair may be from that of its law.
PL_HD double force_tolerance(double normal_force, double stiffness, double reach) {
    return 2e-3 * (abs(normal_force) + 0.01 * stiffness * reach);
}

/// Whether Gauss-Seidel may leave a pair with this share of its gap. `load` is the share that its force would close on
/// its spring alone. No multiplier may push across a wide gap.
PL_HD bool is_gap_in_bounds(double left, double load) {
    return left > 0.3 && load >= 0 && (left < 0.8 || load < max(1 - left, 0.0) + 0.1);
}

/// A pair's gap is linearised in the positions of its vertices. It is exact at the positions where the pair was
/// detected.
struct Pair {
    /// The fraction of the gap that a load may close. The multiplier of an augmented Lagrangian carries the rest. That
    /// takes fewer iterations than a stiffer penalty, but is less robust.
    static constexpr double max_gap_use = 0.4;

    PairKey key;
    Index parts[2];
    Index vertices[4];
    double weights[4]; ///< Zero for a collider's vertices, whose part of the gap is in `offset`.
    Vec3 normal;       ///< Toward the first part.
    double offset;
    Vec3 sum;  ///< The weighted sum of the positions.
    Vec3 roll; ///< What the rotation of spheres has added to that at their surfaces, in this time step.
    Vec3 point;
    double reach;      ///< The pair is active when its gap is less than this.
    double multiplier; ///< The Lagrange multiplier over the stiffness: it lengthens the spring by this much.
    double stiffness, friction;
    Vec3 friction_normal; ///< The normal, under-relaxed for friction.
    int age;              ///< The number of Newton iterations for which it has been active in this time step.
    Vec3 slip;            ///< The elastic slip: the tangential displacement from where it stuck.
    Vec3 trial_slip;      ///< What that would be if it could not slip.
    bool blocked;         ///< It has blocked the sweep. Its plane is kept until nothing blocks.
    bool hard;            ///< Neither part deforms.
    bool bonded;          ///< The parts stick, and have touched here.

    bool active;
    double normal_force;
    FrictionLimit limit;
    Vec3 force; ///< On the first part.
    Mat3 friction_tangent;

    /// Hard contacts that all but repeat each other would pass their load to and fro without end. So their multipliers,
    /// friction limits and friction normals are left alone once they are close.
    PL_HD bool is_settling() const { return hard && age > 4; }
    PL_HD double gap() const { return dot(normal, sum) + offset; }
    PL_HD double compression() const { return reach + multiplier - gap(); }
    PL_HD Vec3 along_surface(const Vec3& v) const { return v - dot(v, friction_normal) * friction_normal; }
    PL_HD Mat3 tangent() const {
        return active ? friction_tangent + stiffness * outer(normal, normal) : friction_tangent;
    }
    /// The gradient of corner k's weight along the face or the edge that touches a sphere, times the root of the
    /// normal force and the radius. Tilting it on the sphere closes the gap to second order, which gives it the
    /// stiffness of a rocking chair.
    PL_HD Vec3 rocking(int k, const Vec3* positions, const Vertex* all_vertices) const {
        const double radius = all_vertices[vertices[0]].radius;
        if (radius == 0 || normal_force <= 0) {
            return {};
        }
        const int next = k % 3 + 1, last = next % 3 + 1;
        const Vec3 own = positions[vertices[k]], a = positions[vertices[next]], b = positions[vertices[last]];
        const Vec3 height = weights[last] == 0   ? own - a
                            : weights[next] == 0 ? own - b
                                                 : own - a - (dot(own - a, b - a) / dot(b - a, b - a)) * (b - a);
        return abs(weights[k]) < 1 ? (sqrt(normal_force * radius) / dot(height, height)) * height : Vec3{};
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

    /// From a vector of the system's points.
    PL_HD Vec3 roll_in(const Vec3* x, const Vertex* all_vertices) const {
        Vec3 turns;
        for (int k = 0; k < 2; ++k) { // A second sphere is the second corner.
            const Vertex& vertex = all_vertices[vertices[k]];
            turns += weights[k] != 0 && vertex.rotation != max_items ? vertex.radius * x[vertex.rotation] : Vec3{};
        }
        return cross(normal, turns);
    }

    /// How far colliders have moved the second side against the first, in this time step.
    PL_HD Vec3 carried(const Part* all_parts) const {
        return all_parts[parts[1]].carried(point) - all_parts[parts[0]].carried(point);
    }

    /// The friction force that the tangent predicts at these positions, as a fraction of the limit.
    PL_HD Vec3 predicted_friction(const Vec3* positions, const Vec3& roll_now) const {
        const Vec3 predicted = along_surface(force - friction_tangent * (sum_in(positions) - sum + roll_now - roll));
        return limit.value > 0 ? predicted / max(limit.value, length(predicted)) : Vec3{};
    }

    /// Near an edge, a small move turns the normal far, and would turn the whole step's slip with it. So the normal
    /// that friction uses is under-relaxed more with each iteration.
    PL_HD void relax_friction_normal(const Pair& last, double step_fraction) {
        age = last.age + (last.active && step_fraction > 0 ? 1 : 0);
        const bool is_near = is_settling() && length(normal - last.friction_normal) < 0.02;
        const double relaxation = is_near ? 0 : step_fraction * max(min(1.0, 9.0 / (age * age + 1e-9)), hard ? 0.2 : 0);
        friction_normal = last.limit.value > 0
                              ? normalized(last.friction_normal + relaxation * (normal - last.friction_normal))
                              : normal;
    }

    /// Updates the multiplier and the friction limit from the gap that the full Newton step would have given. A pair
    /// that was inactive in that step's tangent has only a passing force, which is ignored.
    PL_HD void follow(const Pair& last, double step_fraction, bool augmented) {
        multiplier = augmented ? last.multiplier * min(last.stiffness / stiffness, 2.0) : 0;
        limit = last.limit;
        if (step_fraction == 0) {
            return;
        }
        const double predicted = last.gap() + (gap() - last.gap()) / step_fraction;
        const double depth = last.active ? max(reach + multiplier - predicted, 0.0) : 0;
        const bool is_met = hard && abs(1 - predicted / reach - max_gap_use) < max_gap_use / 2;
        multiplier += augmented && (hard || !bonded) && !is_met
                          ? step_fraction * (max(depth - max_gap_use * reach, 0.0) - multiplier)
                          : 0;
        const double wanted = friction * stiffness * min(depth, reach + multiplier);
        if (!is_settling() || abs(wanted - limit.value) > 0.003 * wanted) {
            limit = limit.toward(wanted, step_fraction);
        }
    }

    /// Gauss-Seidel does not foresee how a contact plane turns, so under a great load it may overshoot without end.
    /// From the age `first`, a pair keeps its plane while that gives nearly the right gap. Otherwise the plane is
    /// under-relaxed more with each iteration. The gap stays exact.
    PL_HD void lag_plane(const Pair& last, const Vec3* positions, int first) {
        age = last.age + (last.active ? 1 : 0);
        if (last.age < first || dot(normal, last.normal) <= 0) {
            return;
        }
        const double exact = gap(), of_last = dot(last.normal, last.sum_in(positions)) + last.offset;
        const bool is_kept = last.normal_force > 0 && abs(of_last - exact) < 0.15 * reach;
        const double share = is_kept ? 0 : min(9.0 / (last.age * last.age), 1.0);
        normal = is_kept ? last.normal : normalized(last.normal + share * (normal - last.normal));
        friction_normal = normal;
        for (int k = 0; k < 4; ++k) {
            weights[k] = last.weights[k] + share * (weights[k] - last.weights[k]);
        }
        sum = sum_in(positions);
        offset = exact - dot(normal, sum);
        stiffness = is_kept ? last.stiffness : stiffness;
    }

    /// Takes the multiplier that gives it the normal force of `last`, if its spring alone gives no more.
    PL_HD void keep_force(const Pair& last) {
        multiplier = last.normal_force <= 0 ? 0 : max(last.normal_force / stiffness - (reach - gap()), 0.0);
        limit = last.limit;
    }

    /// Takes the force of `last`, which may be null, whatever its own law gives.
    PL_HD void take_force(const Pair* last) {
        const double push = last != nullptr ? last->normal_force : 0;
        multiplier = bonded ? 0 : max(push / stiffness - max_gap_use * reach, 0.0);
        limit = {.value = friction * max(push, 0.0)};
        respond({}, false);
        normal_force = push;
        force = push * normal + (last != nullptr ? along_surface(last->force - push * last->normal) : Vec3{});
        active = active || push > 0;
    }

    PL_HD bool is_gap_in_bounds() const {
        const double push = bonded ? max(normal_force, 0.0) : normal_force;
        return collision::is_gap_in_bounds(gap() / reach, push / (stiffness * reach));
    }

    /// How far the friction force is from what Coulomb's law gives for the present normal force.
    PL_HD double friction_error() const {
        const double trial_force = stiffness * length(slip), allowed = friction * normal_force;
        return bonded                              ? 0
               : trial_force < 0.999 * limit.value ? max(trial_force - allowed, 0.0)
                                                   : abs(trial_force - allowed);
    }

    /// Sets the force and the tangent. The exact tangent of slipping has no stiffness along the slip, so Newton's
    /// method would jump back and forth over the narrow range of sticking. This primal-dual tangent treats the force as
    /// a separate unknown (Chan, Golub and Mulet 1999), and is exact once the force equals `predicted`.
    PL_HD void respond(const Vec3& predicted, bool may_pull) {
        active = bonded || may_pull || compression() > -rounding();
        normal_force = stiffness * (bonded || may_pull ? compression() : max(compression(), 0.0));
        const double most = bonded ? HUGE_VAL : limit.value, trial = stiffness * length(slip);
        const double share = trial > most ? most / trial : most > 0 ? 1 : 0;
        friction_tangent = add_diagonal(outer(friction_normal, -friction_normal), 1.0);
        if (trial > most) {
            const Mat3 turn = outer(along_surface(predicted), -normalized(slip));
            friction_tangent = friction_tangent - 0.5 * (turn + transpose(turn));
        }
        friction_tangent = (share * stiffness) * friction_tangent;
        trial_slip = slip;
        slip = share * slip;
        force = normal_force * normal - stiffness * slip;
    }
};

/// Pairs, sorted by key.
struct PairList {
    const Pair* pairs;
    Index count;

    /// Null if no pair has this key.
    PL_HD const Pair* find(PairKey key) const {
        const Index at = first_where(count, [&](Index i) { return pairs[i].key >= key; });
        return at < count && pairs[at].key == key ? pairs + at : nullptr;
    }
};

inline PairList list_of(const Buffer<Pair>& pairs) {
    return {pairs.data(), static_cast<Index>(pairs.size())};
}

} // namespace pl::collision
