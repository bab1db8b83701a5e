#include "mpm/lagrangian/lagrangian_forces.h"

#include "mpm/lagrangian/neighbourhood.h"
#include "mpm/transfer/transfer.h"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

using Lists = LagrangianForces::Lists;

/// The length of the time step that the next pass ends. Fresh members take the particles as they are.
PL_HD float step_to_end(const StepContext& context, bool is_fresh) {
    return is_fresh ? 0 : context.control->pass.previous_dt;
}

/// Where the particle pass is about to move each member. A collider or a fit may then move it further, which the
/// gradients must not miss, so that is made up in the next few time steps.
struct MoveMember {
    static constexpr float catch_up_cells = 3; ///< In the time that a wave takes to cross so many.

    Lists lists;
    bool is_fresh;

    PL_HD void operator()(Index m) const {
        const Particles& particles = lists.context.particles;
        Member& member = lists.members[m];
        MemberMotion& motion = lists.motions[m];
        const Index i = member.particle;
        if (is_fresh) {
            member.displacement = particles.displacement(i);
            motion.velocity = particles.velocity.load(i);
        } else if (const float step = step_to_end(lists.context, is_fresh); step != 0) {
            const Bin& bin = lists.context.grid.bins[member.bin];
            const auto stencil = Stencil<float>::around(particles.place_in_tile(i, bin.origin));
            const Vec3f missed = cast<float>(particles.displacement(i) - member.displacement);
            motion.velocity = gather_blocks(lists.context.grid.nodes, bin.blocks, stencil).sum.xyz +
                              (sqrt(lists.body_of(m).rest_rate) / catch_up_cells) * missed;
            member.displacement += cast<double>(step * motion.velocity);
        }
        const Cell origin = particles.cell.load(lists.members[member.origin].particle);
        motion.place = cast<float>(particles.start(i) - cast<double>(origin) + member.displacement);
    }
};

/// A port that leaves the particle as it is, since the particle pass advances it.
struct TrialPort {
    Index particle;

    template <class T>
    PL_HD T load(const View<T>& view) const {
        return view.load(particle);
    }
    template <class T>
    PL_HD void store(const View<T>& /*view*/, const T& /*value*/) const {}
};

struct StressMember {
    /// The springs against hourglass modes are this many times as stiff as the secant modulus. In a metal that is all,
    /// so that they do not keep it from flowing. In an elastic solid they are at least as stiff as its shear modulus.
    static constexpr float hourglass_factor = 1.5F;
    /// The fit amplifies differences between neighbours, the more the flatter they lie, and that limits the time step.
    static constexpr float rate_factor = 0.12F;
    /// Forces lead the motion by this share of a member's own stable time step, which damps its fastest vibration.
    static constexpr float retardation_steps = 0.3F;
    /// Levers follow in the time that a wave takes to cross so many cells.
    static constexpr float lever_cells = 30;

    Lists lists;
    bool is_fresh;

    PL_HD void operator()(Index m) const {
        const float step = step_to_end(lists.context, is_fresh);
        Member& member = lists.members[m];
        if (!member.is_lagrangian || (step == 0 && !is_fresh)) {
            return;
        }
        const Body& body = lists.body_of(m);
        const auto [deformation, rate] = lists.gradients(m);
        member.has_torn = member.has_torn || is_torn(deformation);
        if (member.has_torn) {
            member.gradient = member.lever_gradient = {};
            lists.stresses[m] = {};
            return;
        }
        member.gradient = rate * inverse(deformation - step * rate);
        move_levers(member, body, deformation, step);
        const float retardation = is_fresh ? 0 : retardation_steps / sqrt(max(member.rate, body.rest_rate));
        const detail::Response<float> response = respond(body, member, step + retardation);
        const Mat3f stress = body.stress_to_force * response.kirchhoff;
        const float secant = hourglass_factor * norm(deviator(stress)) / (norm(deformation) * norm(deformation));
        const float modulus = max(secant, body.is_elastic() ? body.shear_rate * body.shear_rate : 0);
        const float stiffness =
            body.mass * modulus * 3 * determinant(member.inverse_spread) / trace(cofactor(member.inverse_spread));
        const Mat3f to_rest = inverse(deformation), to_gradient = transpose(to_rest) * member.inverse_spread;
        const Mat3f moment = take_moment(member.load_moment, body) + member.lever_moment;
        const Mat3f hourglass = stiffness * (deformation + retardation * rate);
        lists.stresses[m] = {body.mass * stress * to_gradient - moment * member.inverse_spread - hourglass, stiffness,
                             retardation * stiffness};
        member.rate =
            max(rate_factor * body.rest_rate * trace(to_gradient * to_rest), body.stress_to_force * response.stiffness);
    }

    PL_HD detail::Response<float> respond(const Body& body, const Member& member, float step) const {
        const auto after_step = [&](const auto& law) {
            return deform(TrialPort{member.particle}, lists.context.particles, body,
                          at_time(law, lists.context.control->time), step, member.gradient)
                .response;
        };
        const auto* metal = std::get_if<detail::VonMisesLaw>(&body.law);
        return metal != nullptr ? after_step(*metal) : visit_elastic(body.law, after_step);
    }

    PL_HD void move_levers(Member& member, const Body& body, const Mat3f& deformation, float step) const {
        Mat3f& followed = member.lever_deformation;
        followed = is_fresh ? deformation : followed + step * (member.lever_gradient * followed);
        const float rate = sqrt(body.rest_rate) / lever_cells;
        member.lever_gradient = rate * (deformation - followed) * inverse(followed);
        const Mat3f lag = take_moment(member.reaction_moment, body) - member.lever_moment;
        member.lever_moment = member.lever_moment + (member.has_moment ? step * rate : 1) * lag;
        member.has_moment = !is_fresh;
    }

    PL_HD static Mat3f take_moment(Word* sums, const Body& body) {
        Mat3f moment;
        for (int c = 0; c < 9; ++c) {
            moment[c / 3][c % 3] = static_cast<float>(number_in(sums[c]) / LagrangianView::moment_scale(body));
            sums[c] = 0;
        }
        return moment;
    }
};

/// The first pass of a run has the forces that the last pass of the one before found.
struct SumForces {
    Lists lists;
    bool is_fresh;

    PL_HD void operator()(Index m) const {
        const StepContext& context = lists.context;
        Member& member = lists.members[m];
        if (is_fresh || step_to_end(context, is_fresh) != 0) {
            member.force = force_on(m);
        }
        if (!is_fresh && !context.control->pass.idle()) {
            context.lagrangian.gradient.store(member.particle, member.gradient);
            context.lagrangian.force.store(member.particle, member.force);
            atomic_raise(&context.control->seen.rate, member.rate);
        }
    }

    PL_HD Vec3f force_on(Index m) const {
        const MemberStress own = lists.stresses[m];
        const MemberMotion motion = lists.motions[m];
        Vec3f force, aparts;
        lists.for_each_neighbour(m, [&](Index other, float weight, const Vec3f& apart) {
            const MemberStress& its = lists.stresses[other];
            force += its.stress * (weight * apart) +
                     (weight * (own.stiffness + its.stiffness)) * (lists.motions[other].place - motion.place) +
                     (weight * (own.viscosity + its.viscosity)) * (lists.motions[other].velocity - motion.velocity);
            aparts += weight * apart;
        });
        return force + own.stress * aparts;
    }
};

} // namespace

void LagrangianForces::find_forces(const StepContext& context) const {
    find_forces(context, false);
}

void LagrangianForces::find_forces(const StepContext& context, bool is_fresh) const {
    const auto count = static_cast<Index>(members_.size());
    for_each<Grain::medium>(*executor_, count, MoveMember{lists(context), is_fresh});
    for_each<Grain::medium>(*executor_, count, StressMember{lists(context), is_fresh});
    for_each<Grain::medium>(*executor_, count, SumForces{lists(context), is_fresh});
}

void LagrangianForces::fit_strains(const StepContext& context) const {
    const Lists all = lists(context);
    const auto count = static_cast<Index>(members_.size());
    for_each<Grain::medium>(*executor_, count, [=] PL_KERNEL(Index m) {
        const Body& body = all.body_of(m);
        if (!all.members[m].is_lagrangian || !body.is_elastic()) {
            return;
        }
        const Index i = all.members[m].particle;
        const Particles& particles = all.context.particles;
        if (const Mat3f fitted = all.gradients(m).deformation * inverse(body.to_unstressed); !is_torn(fitted)) {
            const float scale = exp(log(determinant(particles.deformation(i)) / determinant(fitted)) / 3);
            particles.strain.store(i, add_diagonal(scale * fitted, -1.0F));
        }
    });
}

bool LagrangianForces::mark_torn(const StepContext& context, Scratch& scratch) const {
    const Member* members = members_.data();
    const Particles particles = context.particles;
    return reduce(scratch, static_cast<Index>(members_.size()), Index{0}, [=] PL_KERNEL(Index m) {
               if (members[m].has_torn) {
                   particles.formulation.store(members[m].particle, Formulation::torn);
                   particles.strain.store(members[m].particle, {});
               }
               return Index{members[m].has_torn};
           }) > 0;
}

} // namespace pl::mpm
