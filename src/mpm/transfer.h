// The fused particle pass (G2P2G) of MLS-MPM (Hu et al. 2018): gather, advect, update strain and stress, and prepare
// the scatter. It is written once: T is a float in a GPU thread and a batch of SIMD lanes on the CPU. Locals that hold
// lanes are not const: GCC keeps a const struct in memory, and the pass is then a tenth slower.
//
// A `port` is the back end's access to the current particles and their tile. It has load(view), store(view, value),
// cell_in_tile(view), gather(stencil), near_colliders(), any(mask) and collide(reach, place, result).
#pragma once

#include "math/svd.h"
#include "mpm/stencil.h"
#include "mpm/step_control.h"

namespace pl::mpm {

/// Below this volume ratio, single precision cannot tell a particle from a flat one.
constexpr float least_volume_ratio = 1e-6F;

/// What a particle scatters to the grid: node (i, j, k) of its stencil gets its weight times the particle's mass, and
/// its weight times `momentum` + (i, j, k) * `slope`.
template <class T>
struct Deposit {
    Stencil<T> stencil;
    Vector3<T> momentum;
    Matrix3<T> slope;
};

/// The extremes among the particles that one thread has processed.
template <class T>
struct ParticleExtremes {
    T rate = T(0.0F), reach = T(0.0F);
    T crushed = T(0.0F), torn = T(0.0F); ///< 1 once it has happened.
};

template <class T>
struct Deformed {
    detail::Response<T> response;
    T growth; ///< J - 1, before any yielding. It is NaN if anything else is.
};

/// The strain after a step of this length.
template <class T, class Port>
PL_HD Matrix3<T> strain_after(const Port& port, const Particles& particles, float step, const Matrix3<T>& gradient) {
    Matrix3<T> strain = port.load(particles.strain);
    return strain + (T(step) * gradient) * add_diagonal(strain, T(1.0F));
}

// These advance the particles' deformation by a time step, which may be zero, under a velocity gradient.

template <class T, class Port, class ElasticLaw>
PL_HD Deformed<T> deform(const Port& port, const Particles& particles, const Body& /*body*/, const ElasticLaw& law,
                         float step, const Matrix3<T>& gradient) {
    Matrix3<T> strain = strain_after(port, particles, step, gradient);
    port.store(particles.strain, strain);
    return {law.respond(strain), detail::volume_change(strain)};
}

/// An isotropic model does not depend on the material's rotation, so only the left stretch is stored.
template <class T, class Port, Plastic PlasticLaw>
PL_HD Deformed<T> deform(const Port& port, const Particles& particles, const Body& /*body*/, const PlasticLaw& law,
                         float step, const Matrix3<T>& gradient) {
    Matrix3<T> trial = strain_after(port, particles, step, gradient);
    Principal<T> stretch = principal_of<4>(detail::left_stretch(trial));
    detail::Flow<T> flow =
        law.flow(hencky_strain(stretch.values),
                 detail::InternalVariables<T>{port.load(particles.plastic_strain), port.load(particles.volume)});
    if (step != 0) {
        port.store(particles.strain,
                   along_axes(stretch.axes, {expm1(flow.strain.x), expm1(flow.strain.y), expm1(flow.strain.z)}));
        port.store(particles.plastic_strain, flow.past.plastic_strain);
        port.store(particles.volume, flow.past.volume);
    }
    return {{along_axes(stretch.axes, flow.kirchhoff), plastic_stiffness(law.lame, flow)},
            detail::volume_change(trial)};
}

template <class T, class Port, Liquid LiquidLaw>
PL_HD Deformed<T> deform(const Port& port, const Particles& particles, const Body& body, const LiquidLaw& law,
                         float step, const Matrix3<T>& gradient) {
    T growth = law.grown(port.load(particles.volume), T(step) * trace(gradient));
    port.store(particles.volume, growth);
    T stiffness = T(body.rest_rate / body.stress_to_force) * (T(1.0F) - T(1.0F / 3) * min(growth, T(0.0F)));
    return {{law.kirchhoff(growth, gradient), stiffness}, growth};
}

/// The part of `travel` that the colliders allow. A particle is tested against them only if it may be within the
/// contact offset, has just come within Body::touch, or is within that when the constraints are renewed.
template <class T, class Port>
PL_HD ContactResult<T> pass_colliders(const Port& port, const Particles& particles, const Body& body,
                                      const PassParameters& pass, const Vector3<T>& place, const Vector3<T>& travel) {
    T clearance = port.load(particles.clearance);
    T left = clearance - length(travel) - T(pass.collider_travel);
    ContactResult<T> result{travel, {}, select(clearance < T(0.0F), clearance, left)};
    T reach = select(clearance >= T(pass.renew_constraints ? 0.0F : body.touch), T(body.touch), T(contact_offset));
    if (const auto due = (clearance >= T(0.0F)) & (left <= reach); port.any(due)) {
        port.collide(select(due, reach, T(0.0F)), place, result);
    }
    port.store(particles.clearance, result.clearance);
    return result;
}

template <class T, class Port, class AnyLaw>
PL_HD Deposit<T> pass_particles(const Port& port, const Particles& particles, const Body& body, const AnyLaw& law,
                                const PassParameters& pass, ParticleExtremes<T>& observed) {
    Vector3<T> anchor = port.cell_in_tile(particles.cell) + port.load(particles.initial_offset);
    Vector3<T> offset = port.load(particles.offset), velocity;
    Matrix3<T> gradient;
    if (pass.previous_dt != 0) {
        // With quadratic weights, APIC's inertia tensor D is 1/4 times the identity, which gives the factors of 4.
        Stencil<T> before = Stencil<T>::around(anchor + offset);
        Moments<Vector3<T>> moments = port.gather(before);
        velocity = moments.sum;
        gradient =
            T(4.0F) * (transpose(Matrix3<T>{moments.x, moments.y, moments.z}) - outer(velocity, before.fraction));
    } else {
        velocity = port.load(particles.velocity);
        gradient = port.load(particles.velocity_gradient);
    }
    if (pass.next_dt == 0) {
        port.store(particles.velocity, velocity);
        port.store(particles.velocity_gradient, gradient);
    }
    Vector3<T> travel = T(pass.previous_dt) * velocity;
    if (port.near_colliders()) {
        ContactResult<T> result = pass_colliders(port, particles, body, pass, anchor + offset, travel);
        travel = result.travel;
        velocity += result.kick;
    }
    offset += travel;
    port.store(particles.offset, offset);

    Deformed<T> deformed = deform(port, particles, body, law, pass.previous_dt, gradient);
    Vector3<T> place = anchor + offset;
    T rate = T(body.stress_to_force) * deformed.response.stiffness;
    observed.rate = max(observed.rate, rate);
    observed.reach = max(observed.reach, max_norm(place - splat(T(tile_center))));
    // Both tests fail for NaN.
    observed.crushed = select(deformed.growth > T(least_volume_ratio - 1), observed.crushed, T(1.0F));
    observed.torn = select(rate < T(max_stiffening * max_stiffening * body.rest_rate), observed.torn, T(1.0F));

    velocity += Vector3<T>{T(pass.thrust_kick.x), T(pass.thrust_kick.y), T(pass.thrust_kick.z)};
    Stencil<T> after = Stencil<T>::around(place);
    Matrix3<T> affine =
        T(body.mass) * gradient - T(4 * pass.next_dt * body.mass * body.stress_to_force) * deformed.response.kirchhoff;
    return {after, T(body.mass) * velocity - affine * after.fraction, transpose(affine)};
}

PL_HD Index failure_code(Index body, bool was_crushed, bool was_torn) {
    return was_crushed ? body * failure_kinds + crushed : was_torn ? body * failure_kinds + torn : no_failure;
}

} // namespace pl::mpm
