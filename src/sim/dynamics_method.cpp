#include "sim/dynamics_method.h"

#include "pliant/error.h"
#include "sim/collider_start.h"

#include <fmt/core.h>

namespace pl {

DynamicsMethod::DynamicsMethod(const Scene& scene, Scratch& scratch)
    : scene_(&scene), plan_(plan_dynamics(scene, scratch.executor())) {
    std::vector<dynamics::Subsystem*> subsystems;
    std::vector<dynamics::Term*> terms;
    if (!scene.solids().empty()) {
        subsystems.push_back(&solids_.emplace(scene, plan_, monitor_, scratch).subsystem());
        solids_->add_surfaces(surfaces_);
    }
    if (!scene.rigid_bodies().empty()) {
        const Index first_point = solids_ ? solids_->subsystem().point_count() : 0;
        subsystems.push_back(&rigid_.emplace(scene, plan_, first_point, scene.solids().size(), scratch).subsystem());
        if (rigid_->joints() != nullptr) {
            terms.push_back(rigid_->joints());
        }
    }
    if (!plan_.ties.empty()) {
        const auto points = [this](BodyId body, Index node) { return point_of(body, node); };
        terms.push_back(&ties_.emplace(tie_setup_of(plan_.ties, scene, plan_.solids, points),
                                       plan_.settings.takes_means(), scratch));
    }
    const bool by_impulses =
        plan_.settings.is_explicit() && !plan_.settings.solves_system && scene.def().contact.enabled;
    if (scene.def().contact.enabled) {
        if (rigid_) {
            rigid_->add_surfaces(surfaces_);
        }
        terms.push_back(&contact_.emplace(scene, plan_, surfaces_, subsystems, !by_impulses, scratch).term());
    }
    make_stepper(system_.emplace(subsystems, terms, monitor_, scratch), by_impulses);
    if (solids_) {
        solids_->attach(*stepper_, contact_ ? &*contact_ : nullptr);
    }
    if (rigid_) {
        rigid_->attach(*stepper_, contact_ ? &*contact_ : nullptr);
    }
}

Index DynamicsMethod::point_of(BodyId body, Index node) {
    const auto [method, b] = scene_->bodies()[body.index];
    return method == BodyPlace::Method::fem
               ? solids()->subsystem().first_node(b) + solids()->subsystem().body(b).numbering.nodes[node]
               : rigid_bodies()->first_point(b) + node;
}

void DynamicsMethod::make_stepper(dynamics::System& system, bool by_impulses) {
    stepper_ = plan_.settings.is_explicit()
                   ? fem::make_explicit_stepper(system, solids()->subsystem(),
                                                by_impulses && contact_ ? &contact_->term() : nullptr, plan_.settings,
                                                plan_.key_times())
                   : dynamics::make_implicit_stepper(system, plan_.settings, plan_.key_times());
    const TimeDef& time = scene_->def().time;
    if (const double steps = time.end / stepper_->step(); !(steps < 1e10)) {
        throw InputError(stepper_->step() == time.step ? "time.step" : "fem.integrator",
                         fmt::format("it limits the time step to {:.3g}, so time.end would take {:.3g} steps, and the "
                                     "limit is 1e10; check the units",
                                     stepper_->step(), steps));
    }
}

void DynamicsMethod::follow(const Steering& steering) {
    for (const auto& [c, motion] : steering.colliders) {
        if (contact_) {
            contact_->term().set_motion(surfaces_.size() + c, motion_from(plan_.collider_starts[c], motion));
        }
    }
    if (solids_) {
        solids_->follow(steering);
    }
    if (rigid_) {
        rigid_->follow(steering);
    }
    stepper_->set_steered_keys(steering.key_times());
}

void DynamicsMethod::find_reactions(double elapsed, Reactions& reactions) {
    if (solids_) {
        solids_->find_reactions(elapsed, reactions);
    }
    const double to_force = plan_.settings.takes_means() ? 1 / elapsed : 1;
    if (rigid_) {
        rigid_->find_reactions(to_force, reactions);
    }
    if (ties_) {
        add_tie_reactions(ties_->take_impulses(), to_force, reactions);
    }
    if (contact_) {
        contact_->add_reactions(plan_.settings.has_inertia() ? to_force : 1, reactions);
    }
}

void DynamicsMethod::add_tie_reactions(std::span<const Wrench> impulses, double to_force, Reactions& reactions) const {
    for (std::size_t t = 0; t < impulses.size(); ++t) {
        const PlannedTie& tie = plan_.ties[t];
        const BodyId solid = plan_.solids.ids[tie.solid];
        if (tie.tie) {
            const auto [force, torque] = (scene_->ties()[*tie.tie].body == solid ? to_force : -to_force) * impulses[t];
            reactions.ties[*tie.tie] = {force, torque};
        } else if (solid != tie.main) {
            reactions.add_contact(solid, tie.main, {to_force * impulses[t].linear});
        }
    }
}

Statistics DynamicsMethod::statistics() const {
    const dynamics::WorkCounts work_counts = stepper_->work_counts();
    const TimeDef& time = scene_->def().time;
    const double step = std::isfinite(stepper_->step()) ? stepper_->step() : time.end / time.frames;
    return {.elements = plan_.solids.elements,
            .steps = work_counts.steps,
            .step = plan_.rigid.driven_steps > 0 ? min(step, time.end / plan_.rigid.driven_steps) : step,
            .memory = plan_.solids.memory + plan_.rigid.memory,
            .nodes = plan_.solids.nodes,
            .newton_iterations = work_counts.newton_iterations,
            .linear_iterations = work_counts.linear_iterations,
            .contact_seconds = contact_ ? contact_->term().seconds() : 0,
            .rigid_bodies = plan_.rigid.ids.size()};
}

std::vector<std::string> DynamicsMethod::take_warnings() {
    std::ranges::move(monitor_.take_warnings(), std::back_inserter(plan_.warnings));
    return std::exchange(plan_.warnings, {});
}

void DynamicsMethod::serialize(const Archive& archive) {
    if (solids_) {
        solids_->serialize_meshes(archive);
    }
    stepper_->serialize(archive.within("solids"));
    if (solids_) {
        solids_->serialize(archive);
    }
    if (rigid_) {
        rigid_->serialize(archive);
    }
    if (ties_) {
        ties_->serialize(archive.within("ties"));
    }
    if (contact_) {
        contact_->term().serialize(archive.within("contact"));
    }
}

} // namespace pl
