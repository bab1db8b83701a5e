// The fused particle pass of MLS-MPM (Hu et al. 2018): gather, move, strain, stress, and prepare the scatter.
// It is written once: T is a float in a GPU thread and a batch of lanes on the CPU.
// Locals that hold lanes are not const: GCC keeps a const struct in memory, and the pass is then a tenth slower.
#pragma once

#include "mpm/node_update.h"

namespace pl::mpm {

/// A particle touches a collider from this distance, in cells. The outermost particles of a body lie within it.
constexpr float touching_distance = 0.125F;

/// Below this volume ratio, single precision cannot tell a particle from a flat one.
constexpr float least_volume_ratio = 1e-6F;

/// The quadratic B-spline's weight for node 0, 1 or 2 of a stencil, at `fraction` (0.5 to 1.5) from node 0.
template <class T>
PL_HD T spline_weight(int node, const T& fraction) {
    T from_peak = fraction - T(1.5F - 0.5F * static_cast<float>(node));
    return T(node == 1 ? 0.75F : 0.0F) + T(node == 1 ? -1.0F : 0.5F) * from_peak * from_peak;
}

template <class T>
struct Stencil {
    Vector3<T> first;    ///< Its first node in the tile, as whole numbers from 0 to 5.
    Vector3<T> fraction; ///< From there to the particle.

    /// The clock keeps particles within their tiles. The clamp is for those that have failed, and may be NaN.
    PL_HD static Stencil around(const Vector3<T>& place) {
        const auto clamped = [](const T& x) {
            return select((x >= T(0.0F)) & (x <= T(float{tile_side - 3})), x, T(0.0F));
        };
        Vector3<T> low = floor(place - splat(T(0.5F)));
        Vector3<T> node{clamped(low.x), clamped(low.y), clamped(low.z)};
        return {node, place - node};
    }

    PL_HD T tile_index() const { return (first.x * T(float{tile_side}) + first.y) * T(float{tile_side}) + first.z; }
};

/// The weighted sum of a stencil's nodes, and the same with each node times its x, y and z in the stencil.
template <class Channels>
struct Moments {
    Channels sum, x, y, z;
};

/// Sums three neighbours along an axis.
template <class Channels>
struct Line {
    Channels sum, moment;

    template <class Source>
    PL_HD Line(const Source& source, int axis, const Channels& a, const Channels& b, const Channels& c) {
        const Channels far = source.weight(axis, 2) * c, upper = source.weight(axis, 1) * b + far;
        sum = source.weight(axis, 0) * a + upper;
        moment = upper + far;
    }
};

/// The moments of the nine nodes from the nth on.
template <class Channels, class Source>
PL_HD Moments<Channels> gather_sheet(const Source& source, int n) {
    Line<Channels> a(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    n += tile_side;
    Line<Channels> b(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    n += tile_side;
    Line<Channels> c(source, 2, source.node(n), source.node(n + 1), source.node(n + 2));
    Line<Channels> y(source, 1, a.sum, b.sum, c.sum), z(source, 1, a.moment, b.moment, c.moment);
    return {y.sum, Channels{}, y.moment, z.sum};
}

/// `source.node(n)` is n places after the stencil's first node in the tile, and `source.weight(axis, node)` gives the
/// nine weights. Summing one axis at a time takes half the work of the plain loop.
template <class Channels, class Source>
PL_HD Moments<Channels> gather_moments(const Source& source) {
    constexpr int sheet = tile_side * tile_side;
    Moments<Channels> a = gather_sheet<Channels>(source, 0), b = gather_sheet<Channels>(source, sheet),
                      c = gather_sheet<Channels>(source, 2 * sheet);
    Line<Channels> x(source, 0, a.sum, b.sum, c.sum), y(source, 0, a.y, b.y, c.y), z(source, 0, a.z, b.z, c.z);
    return {x.sum, x.moment, y.sum, z.sum};
}

/// A Node for each lane.
template <class T>
struct Sample {
    Vector3<T> xyz;
    T w;
};

/// What a particle gives to the grid: node (i, j, k) of its stencil gets its weight times the particle's mass, and its
/// weight times `momentum` + (i, j, k) * `slope`.
template <class T>
struct Deposit {
    Stencil<T> stencil;
    Vector3<T> momentum;
    Matrix3<T> slope;
    T touching; ///< 1 if it touches a collider, else 0.
};

/// The extremes among the particles that one thread has passed over.
template <class T>
struct Watch {
    T rate = T(0.0F), reach = T(0.0F);
    T crushed = T(0.0F), torn = T(0.0F); ///< 1 once it has happened.
};

/// `port` is the back end's way to the particles in hand and their tile. It has load(view), store(view, value),
/// cell_in_tile(view) and gather(stencil).
template <class T, class Port, class AnyLaw>
PL_HD Deposit<T> pass_particles(const Port& port, const Particles& particles, const Body& body, const AnyLaw& law,
                                const Pass& pass, Watch<T>& watch) {
    Vector3<T> anchor = port.cell_in_tile(particles.cell) + port.load(particles.seat);
    Vector3<T> offset = port.load(particles.offset);
    Matrix3<T> strain = port.load(particles.strain);

    // With quadratic weights the inertia of a stencil is 1/4 on every axis, whence the factors of 4.
    Stencil<T> before = Stencil<T>::around(anchor + offset);
    Moments<Sample<T>> moments = port.gather(before);
    Vector3<T> velocity = moments.sum.xyz;
    Matrix3<T> gradient = T(4.0F) * (transpose(Matrix3<T>{moments.x.xyz, moments.y.xyz, moments.z.xyz}) -
                                     outer(velocity, before.fraction));
    T distance = moments.sum.w;

    if (pass.ending != 0) {
        Vector3<T> travel = T(pass.ending) * velocity;
        if (port.any(distance < T(1.0F))) {
            // Nodes alone let a particle creep into a collider, so it is denied the part of its travel that would.
            Vector3<T> outward =
                T(4.0F) * (Vector3<T>{moments.x.w, moments.y.w, moments.z.w} - distance * before.fraction);
            T inward = max(-dot(travel, outward), T(0.0F));
            T denied = min(inward, max(inward - distance, T(0.0F)));
            distance += dot(travel, outward) + denied;
            travel += (denied / max(dot(outward, outward), T(1e-3F))) * outward;
        }
        offset += travel;
        strain = strain + (T(pass.ending) * gradient) * add_diagonal(strain, T(1.0F));
        port.store(particles.offset, offset);
        port.store(particles.strain, strain);
    } else {
        velocity = port.load(particles.velocity);
        gradient = port.load(particles.velocity_gradient);
    }
    if (pass.beginning == 0) {
        port.store(particles.velocity, velocity);
        port.store(particles.velocity_gradient, gradient);
    }

    detail::Response<T> response = law.respond(strain);
    Vector3<T> place = anchor + offset;
    T rate = T(body.stress_to_force) * response.stiffness;
    watch.rate = max(watch.rate, rate);
    watch.reach = max(watch.reach, max_norm(place - splat(T(tile_center))));
    // Both tests fail for NaN, and whatever else becomes NaN makes the strain so in the same pass.
    watch.crushed = select(detail::volume_change(strain) > T(least_volume_ratio - 1), watch.crushed, T(1.0F));
    watch.torn = select(rate < T(body.max_rate), watch.torn, T(1.0F));

    Stencil<T> after = Stencil<T>::around(place);
    Matrix3<T> affine =
        T(body.mass) * gradient - T(4 * pass.beginning * body.mass * body.stress_to_force) * response.kirchhoff;
    return {after, T(body.mass) * velocity - affine * after.fraction, transpose(affine),
            select(distance < T(touching_distance), T(1.0F), T(0.0F))};
}

PL_HD Index failure_code(Index body, bool was_crushed, bool was_torn) {
    return was_crushed ? body * failure_kinds + crushed : was_torn ? body * failure_kinds + torn : no_failure;
}

} // namespace pl::mpm
