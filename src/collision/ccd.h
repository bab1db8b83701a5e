// Continuous collision detection (CCD), for points that move on straight lines.
//
// Two primitives are proved apart by a separating axis: a direction along which every point of one is beyond every
// point of the other. Rounding can only make the axis a poor one, so no collision is missed. Unlike conservative
// advancement with a bound on speed, this does not slow down when surfaces slide fast across a narrow gap.
#pragma once

#include "collision/closest.h"

namespace pl::collision {

/// The time of impact when there is none. Real ones are from 0 to 1.
constexpr double never = 2;

namespace ccd_steps {

/// Calls visit(i, j) for each point i of the first primitive, and j of the second.
template <class Visit>
PL_HD void for_each_span(int split, const Visit& visit) {
    visit(0, 2);
    visit(0, 3);
    if (split == 1) {
        visit(0, 1);
    } else {
        visit(1, 2);
        visit(1, 3);
    }
}

/// The fraction of the motion to `end` for which the primitives stay `least` apart along a fixed axis. It is 0 unless
/// they start more than `enough` apart.
PL_HD double while_apart(const Quad& start, const Quad& end, const Vec3& direction, double least, double enough) {
    double share = never;
    for_each_span(start.split, [&](int i, int j) {
        const double before = dot(direction, start.points[i] - start.points[j]);
        const double after = dot(direction, end.points[i] - end.points[j]);
        share = !(before > enough) ? 0 : after < least ? min(share, (before - least) / (before - after)) : share;
    });
    return share;
}

/// Whether they stay `least` apart along an axis that turns from `first` to `last`. Each separation is then quadratic
/// in time, and is bounded by its Bezier control points.
PL_HD bool stay_apart(const Quad& start, const Quad& end, const Vec3& first, const Vec3& last, double least) {
    bool apart = true;
    for_each_span(start.split, [&](int i, int j) {
        const Vec3 before = start.points[i] - start.points[j], after = end.points[i] - end.points[j];
        apart = apart && dot(last, after) > least && dot(first, after) + dot(last, before) > 2 * least;
    });
    return apart;
}

/// Axis n of four. Across a gap that is tiny beside the primitives, rounding tilts the line between the closest points
/// too far for it to separate them. If they lie along an edge or a plane, an axis at right angles to that still does.
PL_HD Vec3 exact_axis(const Quad& quad, const Vec3& direction, int n) {
    const Vec3(&x)[4] = quad.points;
    const Vec3 first = quad.split == 1 ? x[2] - x[1] : x[1] - x[0], second = x[3] - x[2];
    const Vec3 edge = n == 0 ? first : n == 1 ? second : x[3] - x[1], normal = cross(first, second);
    const Vec3 axis =
        n < 3 ? dot(edge, edge) * direction - dot(direction, edge) * edge : dot(direction, normal) * normal;
    return dot(axis, axis) > 0 ? normalized(axis) : direction;
}

} // namespace ccd_steps

/// The time of impact from 0 to 1, or `never`. Until then the primitives are at least `radius` + `clearance` apart, and
/// at that time their clearance is at most a tenth more. A grazing pass that takes too long to decide counts as an
/// impact.
PL_HD double time_of_impact(Quad start, Quad end, double clearance, double radius = 0) {
    using namespace ccd_steps;
    double size = 0;
    for (int k = 3; k >= 0; --k) { // Only their relative motion matters.
        start.points[k] -= start.points[0];
        end.points[k] -= end.points[0];
        size = max(size, max(max_norm(start.points[k]), max_norm(end.points[k])));
    }
    const double margin = max(clearance, 1e-13 * size), least = radius + margin;
    double time = 0, stride = 1;
    for (int tries = 0; tries < 200; ++tries) {
        const Quad now = start.toward(end, time);
        const Closest closest = closest_of(now);
        const double enough = least + 0.1 * margin;
        Vec3 direction = closest.normal();
        double share = while_apart(now, end, direction, least, enough);
        for (int n = 0; n < 4 && share == 0 && closest.distance() > enough; ++n) {
            direction = exact_axis(now, closest.normal(), n);
            share = while_apart(now, end, direction, least, enough);
        }
        if (share == 0 || share >= 1) {
            return share == 0 ? time : never;
        }
        const double target = min(time + stride, 1.0);
        time += share * (1 - time);
        if (target > time) {
            const Quad then = start.toward(end, target);
            if (!stay_apart(now, then, direction, closest_of(then).normal(), least)) {
                stride /= 2;
                continue;
            }
            if (target == 1) {
                return never;
            }
            time = target;
        }
        stride *= 2;
    }
    return time;
}

} // namespace pl::collision
