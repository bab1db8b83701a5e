// Continuous collision detection, for points that move on straight lines.
//
// Two sides are proved apart by a direction along which every point of one is beyond every point of the other. Rounding
// can only make that direction a poor one, so no collision is missed. Unlike a bound on speed, the proof does not
// weaken when surfaces slide fast across a narrow gap.
#pragma once

#include "contact/closest.h"

namespace pl::contact {

/// The time of an impact that does not come.
constexpr double never = 2;

namespace ccd_steps {

/// Calls visit(i, j) for each point i of the first side, and j of the second.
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

/// The share of the way to `end` for which a fixed direction keeps them `least` apart. It is 0 unless they start more
/// than `enough` apart.
PL_HD double while_apart(const Quad& start, const Quad& end, const Vec3& direction, double least, double enough) {
    double share = never;
    for_each_span(start.split, [&](int i, int j) {
        const double before = dot(direction, start.points[i] - start.points[j]);
        const double after = dot(direction, end.points[i] - end.points[j]);
        share = !(before > enough) ? 0 : after < least ? min(share, (before - least) / (before - after)) : share;
    });
    return share;
}

/// For a direction that turns from `first` to `last`. Each separation is then a parabola, within its control points.
PL_HD bool stay_apart(const Quad& start, const Quad& end, const Vec3& first, const Vec3& last, double least) {
    bool apart = true;
    for_each_span(start.split, [&](int i, int j) {
        const Vec3 before = start.points[i] - start.points[j], after = end.points[i] - end.points[j];
        apart = apart && dot(last, after) > least && dot(first, after) + dot(last, before) > 2 * least;
    });
    return apart;
}

} // namespace ccd_steps

/// A time from 0 to 1 until which the sides are at least `radius` + `clearance` apart, and at which they are within a
/// tenth more of that clearance, or `never`. A grazing pass that takes too long to decide counts as an impact.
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
        const Vec3 direction = closest_of(now).normal();
        const double share = while_apart(now, end, direction, least, least + 0.1 * margin);
        if (share == 0 || share >= 1) {
            return share == 0 ? time : never;
        }
        const double hoped = min(time + stride, 1.0);
        time += share * (1 - time);
        if (hoped > time) {
            const Quad then = start.toward(end, hoped);
            if (!stay_apart(now, then, direction, closest_of(then).normal(), least)) {
                stride /= 2;
                continue;
            }
            if (hoped == 1) {
                return never;
            }
            time = hoped;
        }
        stride *= 2;
    }
    return time;
}

} // namespace pl::contact
