#include "fem/rigid_motion.h"

#include "geometry/affine.h"
#include "pliant/exec/reduce.cuh"

namespace pl::fem {
namespace {

/// From the first node, so that no precision is lost far from the origin.
PL_HD Vec3 arm_of(const View<Vec3>& rest, const Vec3* displacement, Index node) {
    return rest.load(node) - rest.load(0) + (displacement[node] - displacement[0]);
}

struct Moments {
    Vec3 arm, field, turn;
    Mat3 squares;

    PL_HD friend Moments operator+(const Moments& a, const Moments& b) {
        return {a.arm + b.arm, a.field + b.field, a.turn + b.turn, a.squares + b.squares};
    }
};

} // namespace

RigidMotion fit_rigid_motion(const Body& body, const Vector& displacement, const Vector& field) {
    const View<Vec3> rest = body.nodes.rest;
    const Vec3 *x = displacement.data(), *values = field.data();
    const Moments sums = reduce(*body.scratch, body.nodes.count, Moments{}, [=] PL_KERNEL(Index node) {
        const Vec3 arm = arm_of(rest, x, node);
        return Moments{arm, values[node], cross(arm, values[node]), outer(arm, arm)};
    });
    const double count = body.nodes.count;
    const Vec3 center = sums.arm / count;
    const Mat3 inertia = inertia_of(sums.squares - outer(center, sums.arm));
    return {center, sums.field / count, inverse(inertia) * (sums.turn - cross(center, sums.field))};
}

void move_rigidly(const Body& body, const RigidMotion& velocity, double duration, const Vector& displacement,
                  Vector& to) {
    const Vec3 turn = duration * velocity.angular;
    const Mat3 change = body.small_strain || turn == Vec3{}
                            ? skew(turn)
                            : add_diagonal(rotation_matrix(turn, length(turn) * 180 / std::numbers::pi), -1.0);
    const View<Vec3> rest = body.nodes.rest;
    const Vec3* x = displacement.data();
    Vec3* out = to.data();
    for_each(to.executor(), body.nodes.count, [=] PL_KERNEL(Index node) {
        const Vec3 arm = arm_of(rest, x, node) - velocity.center;
        out[node] = x[node] + duration * velocity.linear + change * arm;
    });
}

void find_centripetal_term(const Body& body, const RigidMotion& velocity, const Vector& displacement, Vector& to) {
    const View<Vec3> rest = body.nodes.rest;
    const Vec3* x = displacement.data();
    Vec3* out = to.data();
    for_each(to.executor(), body.nodes.count, [=] PL_KERNEL(Index node) {
        const Vec3 arm = arm_of(rest, x, node) - velocity.center;
        out[node] = 0.5 * cross(velocity.angular, cross(velocity.angular, arm));
    });
}

} // namespace pl::fem
