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
    if (scene.def().contact.enabled) {
        const bool penalty = !plan_.settings.is_explicit();
        terms.push_back(&contact_.emplace(scene, plan_, surfaces_, subsystems, penalty, scratch).term());
    }
    system_.emplace(subsystems, terms, monitor_, scratch);
    make_stepper();
    if (solids_) {
        solids_->attach(*stepper_, contact_ ? &*contact_ : nullptr);
    }
}

void DynamicsMethod::make_stepper() {
    stepper_ = plan_.settings.is_explicit()
                   ? fem::make_explicit_stepper(*system_, solids_->subsystem(), contact_ ? &contact_->term() : nullptr,
                                                plan_.settings, plan_.key_times())
                   : dynamics::make_implicit_stepper(*system_, plan_.settings, plan_.key_times());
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
    stepper_->set_steered_keys(steering.key_times());
}

void DynamicsMethod::find_reactions(double elapsed, Reactions& reactions) {
    if (solids_) {
        solids_->find_reactions(elapsed, reactions);
    }
    if (contact_) {
        contact_->add_reactions(plan_.settings.has_inertia() ? 1 / elapsed : 1, reactions);
    }
}

Statistics DynamicsMethod::statistics() const {
    const dynamics::WorkCounts work_counts = stepper_->work_counts();
    const TimeDef& time = scene_->def().time;
    return {.elements = plan_.solids.elements,
            .steps = work_counts.steps,
            .step = std::isfinite(stepper_->step()) ? stepper_->step() : time.end / time.frames,
            .memory = plan_.solids.memory,
            .nodes = plan_.solids.nodes,
            .newton_iterations = work_counts.newton_iterations,
            .linear_iterations = work_counts.linear_iterations,
            .contact_seconds = contact_ ? contact_->term().seconds() : 0};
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
    if (contact_) {
        contact_->term().serialize(archive.within("contact"));
    }
}

} // namespace pl
