// The fused particle pass (G2P2G) of MLS-MPM (Hu et al. 2018), with affine FLIP (Fei et al. 2021) and F-bar (Zhao,
// Jiang and Choo 2023): gather, advect, update strain and stress, and prepare
// the scatter. It is written once: T is a float in a GPU thread and a batch of SIMD lanes on the CPU. Locals that hold
// lanes are not const: GCC keeps a const struct in memory, and the pass is then a tenth slower.
//
// A `port` is the back end's access to the current particles and their tile. It has the `context`, load(view),
// store(view, value), cell_in_tile(view), gather(stencil), gather(stencil, start), near_colliders(), any(mask) and
// collide(ahead, place, result).
#pragma once

#include "math/closed_form_eigen.h"
#include "mpm/grid/node_update.h"
#include "mpm/step_context.h"
#include "mpm/transfer/stencil.h"

namespace pl::mpm {

/// Below this volume ratio, single precision cannot tell a particle from a flat one.
constexpr float least_volume_ratio = 1e-6F;

/// Node (i, j, k) of a stencil gets its weight times `xyz` + (i, j, k) * `slope`, and its weight times `w`.
template <class T>
struct AffineChannels {
    Vector3<T> xyz;
    Matrix3<T> slope;
    T w;

    PL_HD static AffineChannels of(const Vector3<T>& at_particle, const Matrix3<T>& gradient, const T& w,
                                   const Stencil<T>& stencil) {
        return {at_particle - gradient * stencil.fraction, transpose(gradient), w};
    }
};

/// What a particle scatters to the grid.
template <class T>
struct Deposit {
    Stencil<T> stencil;
    AffineChannels<T> momentum; ///< With the impulse of its forces; and its mass.
    AffineChannels<T> forces;   ///< That impulse alone; and its dilation times its mass.
};

/// Only a liquid may do without.
template <class AnyLaw>
PL_HD bool scatters_forces(const Body& body, const TransferKind& kind) {
    return !Liquid<AnyLaw> || kind.scatters_forces(body);
}

/// As in Body::holds_together.
template <class AnyLaw>
constexpr bool may_be_lagrangian = !(Plastic<AnyLaw> || Liquid<AnyLaw>) || std::same_as<AnyLaw, detail::VonMisesLaw>;

/// The extremes among the particles that one thread has processed.
template <class T>
struct ParticleExtremes {
    T rate = T(0.0F), reach = T(0.0F), speed = T(0.0F);
    T crushed = T(0.0F), torn = T(0.0F); ///< 1 once it has happened.
};

template <class T>
struct Deformed {
    detail::Response<T> response;
    T growth;             ///< J - 1, before any yielding. It is NaN if anything else is.
    T swelling = T(0.0F); ///< The volume strain that yielding has added, but for gaps.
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

/// An isotropic model does not depend on the material's rotation, so that is kept only for the shape of a solid.
template <class T, class Port, Plastic PlasticLaw>
PL_HD Deformed<T> deform(const Port& port, const Particles& particles, const Body& body, const PlasticLaw& law,
                         float step, const Matrix3<T>& gradient) {
    Matrix3<T> trial = strain_after(port, particles, step, gradient);
    Principal<T> stretch = closed_form_principal(detail::left_stretch(trial));
    Vector3<T> elastic = hencky_strain(stretch.values);
    detail::InternalVariables<T> past{port.load(particles.plastic_strain), port.load(particles.volume)};
    detail::Flow<T> flow = over_step(law, step).flow(elastic, past);
    if (step != 0) {
        Vector3<T> change = body.flows ? flow.strain : flow.strain - elastic;
        Matrix3<T> part = along_axes(stretch.axes, {expm1(change.x), expm1(change.y), expm1(change.z)});
        port.store(particles.strain, body.flows ? part : trial + part * add_diagonal(trial, T(1.0F)));
        port.store(particles.plastic_strain, flow.past.plastic_strain);
        port.store(particles.volume, flow.past.volume);
    }
    return {{along_axes(stretch.axes, flow.kirchhoff), plastic_stiffness(law.lame, flow)},
            detail::volume_change(trial),
            plastic_volume(law, flow.past) - plastic_volume(law, past)};
}

template <class T, class Port, Liquid LiquidLaw>
PL_HD Deformed<T> deform(const Port& port, const Particles& particles, const Body& body, const LiquidLaw& law,
                         float step, const Matrix3<T>& gradient) {
    T growth = law.grown(port.load(particles.volume), T(step) * (trace(gradient) - port.load(particles.dilation)));
    port.store(particles.volume, growth);
    T stiffness = T(body.rest_rate / body.stress_to_force) * (T(1.0F) - T(1.0F / 3) * min(growth, T(0.0F)));
    return {{law.kirchhoff(growth, gradient), stiffness}, growth};
}

/// The part of `travel` that the colliders allow. A particle is tested against them only if it may touch one by the
/// end of the next time step.
template <class T, class Port>
PL_HD Vector3<T> pass_colliders(const Port& port, const Particles& particles, const PassParameters& pass,
                                const Vector3<T>& place, const Vector3<T>& velocity) {
    T clearance = port.load(particles.clearance), speed = length(velocity);
    T left = clearance - T(pass.previous_dt) * speed - T(pass.collider_travel);
    T ahead = T(1.5F * pass.next_dt) * speed + T(1.5F * pass.collider_reach + 0.01F);
    ContactResult<T> result{T(pass.previous_dt) * velocity, select(clearance < T(0.0F), clearance, left)};
    if (const auto due = (clearance >= T(0.0F)) & (left <= ahead); port.any(due)) {
        port.collide(select(due, ahead, T(0.0F)), place, result);
    }
    port.store(particles.clearance, result.clearance);
    return result.travel;
}

/// The volume strain that gives a particle its pressure.
template <class AnyLaw, class T, class Port>
PL_HD T pressure_strain(const Port& port, const Particles& particles) {
    if constexpr (Liquid<AnyLaw>) {
        return min(port.load(particles.volume), T(0.0F));
    } else {
        return detail::volume_change(port.load(particles.strain));
    }
}

/// A cell has several particles but one node, so most patterns of pressure among particles exert no force. In material
/// that flows they would grow without end. This is the share of them that goes when pressures are smoothed: all in a
/// liquid, and in a solid that yields, the more the further it has flowed since.
template <class AnyLaw, class T, class Port>
PL_HD T smoothed_share(const Port& port, const Particles& particles, float step, const Matrix3<T>& gradient) {
    if constexpr (Plastic<AnyLaw>) {
        T sheared = T(StepControl::periodic_work_steps * step) * norm(deviator(gradient + transpose(gradient)));
        T elastic = norm(deviator(detail::left_stretch(port.load(particles.strain)))) + T(1e-12F);
        return min(min(sheared, port.load(particles.plastic_strain)) / elastic, T(1.0F));
    } else {
        return T(Liquid<AnyLaw> ? 1.0F : 0.0F);
    }
}

/// Plastic flow locks at any Poisson's ratio, and its pressures are smoothed.
template <class AnyLaw, class T, class Port>
PL_HD T averaged_share(const Port& port, const Particles& particles, const Body& body) {
    if constexpr (Plastic<AnyLaw>) {
        return select(port.load(particles.plastic_strain) > T(0.0F), T(1.0F), T(body.averaged_share));
    } else {
        return T(body.averaged_share);
    }
}

/// A Lagrangian particle's stress acts on its neighbours, and all that acts on the grid is a viscosity. Without one,
/// the shear across a sheet that is much thinner than a cell would grow. A metal's flow damps that.
template <class AnyLaw, class T>
PL_HD Matrix3<T> lagrangian_push(const Body& body, float step, const Matrix3<T>& gradient) {
    return T(Plastic<AnyLaw> ? 0 : -0.5F * step * body.shear_rate * body.mass) * (gradient + transpose(gradient));
}

template <class T>
struct Straining {
    Matrix3<T> gradient; ///< Of velocity, as the material feels it.
    T dilation;          ///< That F-bar has yet to average.
};

/// For the time step that has just ended. `averaged` is the nodes' mean of the last Deposit's weighted strain.
template <class AnyLaw, class T, class Port>
PL_HD Straining<T> find_straining(const Port& port, const Particles& particles, const Body& body,
                                  const PassParameters& pass, Matrix3<T> gradient, const T& averaged) {
    const bool averages = !Liquid<AnyLaw> && body.dilation_weight != 0;
    T dilation = averages ? port.load(particles.dilation) : T(0.0F);
    if (pass.previous_dt == 0) {
        return {gradient, dilation};
    }
    T is_eulerian(1.0F);
    if (may_be_lagrangian<AnyLaw> && pass.has_members) [[unlikely]] {
        is_eulerian = T(1.0F) - port.load(port.context->lagrangian.is_lagrangian);
        gradient = port.load(port.context->lagrangian.gradient) + is_eulerian * gradient;
    }
    T expansion = T(pass.previous_dt) * trace(gradient);
    if (scatters_forces<AnyLaw>(body, pass.previous)) {
        T correction(0.0F);
        if (pass.previous.smooths && (averages || Liquid<AnyLaw>)) {
            correction = smoothed_share<AnyLaw>(port, particles, pass.previous_dt, gradient) *
                         (T(1 / body.pressure_weight) * averaged - pressure_strain<AnyLaw, T>(port, particles));
        } else if (averages) { // F-bar: the last step's volume strain is now replaced by its mean over the nodes.
            correction =
                averaged_share<AnyLaw, T>(port, particles, body) * (T(1 / body.dilation_weight) * averaged - dilation);
            dilation = T(0.0F);
            if constexpr (!Plastic<AnyLaw>) { // Its own volume keeps a neighbourhood from collapsing.
                correction = correction * is_eulerian;
            }
        }
        gradient = add_diagonal(gradient, T(1 / (3 * pass.previous_dt)) * correction);
    }
    return {gradient, dilation + expansion};
}

template <class T, class Port, class AnyLaw>
PL_HD Deposit<T> pass_particles(const Port& port, const Particles& particles, const Body& body, const AnyLaw& law,
                                const PassParameters& pass, ParticleExtremes<T>& observed) {
    Vector3<T> anchor = port.cell_in_tile(particles.cell) + port.load(particles.initial_offset);
    Vector3<T> offset = port.load(particles.offset), velocity, carried;
    Matrix3<T> gradient;
    NodeMotion<T> start{};
    if (pass.previous_dt != 0) {
        Stencil<T> before = Stencil<T>::around(anchor + offset);
        const bool has_start = scatters_forces<AnyLaw>(body, pass.previous);
        Moments<Vector3<T>> moments = has_start ? port.gather(before, start) : port.gather(before);
        velocity = carried = moments.sum;
        gradient = gradient_of(moments, before);
        if (has_start) {
            const float flip = body.has_forces              ? Body::flip_share(pass.previous_dt, body.flip_time)
                               : pass.previous.liquid_flips ? 1.0F
                                                            : 0.0F;
            velocity += T(flip) * (port.load(particles.velocity) - start.velocity);
        }
    } else {
        velocity = carried = port.load(particles.velocity);
        gradient = port.load(particles.velocity_gradient);
    }
    velocity = T(pass.undamped) * velocity;
    if (pass.next_dt == 0 || scatters_forces<AnyLaw>(body, pass.next)) {
        port.store(particles.velocity, velocity);
    }
    if (pass.next_dt == 0) {
        port.store(particles.velocity_gradient, gradient);
    }
    observed.speed = max(observed.speed, dot(carried, carried));
    offset += port.near_colliders() ? pass_colliders(port, particles, pass, anchor + offset, carried)
                                    : T(pass.previous_dt) * carried;
    port.store(particles.offset, offset);

    auto [straining, dilation] = find_straining<AnyLaw>(port, particles, body, pass, gradient, start.mass);
    Deformed<T> deformed = deform(port, particles, body, law, pass.previous_dt, straining);
    if (!Liquid<AnyLaw> && body.dilation_weight != 0 && pass.previous_dt != 0) {
        dilation = dilation - deformed.swelling;
        port.store(particles.dilation, dilation);
    }
    Vector3<T> place = anchor + offset;
    T rate = T(body.stress_to_force) * deformed.response.stiffness;
    observed.rate = max(observed.rate, rate);
    observed.reach = max(observed.reach, max_norm(place - splat(T(tile_center))));
    // Both tests fail for NaN.
    observed.crushed = select(deformed.growth > T(least_volume_ratio - 1), observed.crushed, T(1.0F));
    observed.torn = select(rate < T(max_stiffening * max_stiffening * body.rest_rate), observed.torn, T(1.0F));

    Stencil<T> after = Stencil<T>::around(place);
    Vector3<T> kick = cast<T>(body.mass * pass.thrust_kick);
    Matrix3<T> push = T(-4 * pass.next_dt * body.mass * body.stress_to_force) * deformed.response.kirchhoff;
    if (may_be_lagrangian<AnyLaw> && pass.has_members) [[unlikely]] {
        const LagrangianView& view = port.context->lagrangian;
        kick += T(pass.next_dt) * port.load(view.force);
        push = push + port.load(view.is_lagrangian) * (lagrangian_push<AnyLaw>(body, pass.next_dt, gradient) - push);
    }
    T averaged = pass.next.smooths ? T(body.pressure_weight) * pressure_strain<AnyLaw, T>(port, particles)
                                   : T(body.dilation_weight) * dilation;
    return {after,
            AffineChannels<T>::of(T(body.mass) * velocity + kick, T(body.mass * pass.undamped) * gradient + push,
                                  T(body.mass), after),
            AffineChannels<T>::of(kick, push, T(body.mass) * averaged, after)};
}

PL_HD Index failure_code(Index body, bool was_crushed, bool was_torn) {
    return was_crushed ? body * failure_kinds + crushed : was_torn ? body * failure_kinds + torn : no_failure;
}

} // namespace pl::mpm
