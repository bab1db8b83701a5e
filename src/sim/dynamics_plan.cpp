#include "sim/dynamics_plan.h"

#include "fem/subsystem.h"
#include "sim/collider_start.h"

#include <algorithm>

namespace pl {
namespace {

/// With plastic flow or friction, the result depends on the load path.
bool depends_on_path(const Scene& scene) {
    const bool may_touch = scene.def().contact.enabled && (!scene.colliders().empty() || scene.solids().size() > 1);
    const bool rubs =
        scene.def().contact.friction > 0 ||
        std::ranges::any_of(scene.colliders(), [](const ColliderDef& def) { return def.friction > 0 || def.stick; });
    return std::ranges::any_of(scene.solids(), yields) || (may_touch && rubs);
}

void choose_time_step(const Scene& scene, DynamicsPlan& plan) {
    const TimeDef& time = scene.def().time;
    dynamics::Settings& settings = plan.settings;
    if (!settings.has_inertia() && depends_on_path(scene)) {
        settings.longest_step = time.step.value_or(time.end / 20);
        settings.max_load_increment = min(1.0 / 20, settings.longest_step / time.end);
    }
    if (settings.has_inertia()) {
        const double step = time.step.value_or(std::clamp(plan.solids.natural_step, time.end / 5000, time.end / 100));
        settings.longest_step = settings.is_explicit() ? settings.longest_step : step;
        settings.automatic_step = !settings.is_explicit() && !time.step;
        ramp_supports_from_rest(scene, min(step, time.end / time.frames), plan.solids, plan.warnings);
    }
}

} // namespace

std::vector<double> DynamicsPlan::key_times() const {
    std::vector<double> times;
    settings.add_stops(settings.gravity, times);
    for (const Motion& motion : collider_motions) {
        settings.add_stops(motion, times);
    }
    for (const fem::BodySetup& body : solids.bodies) {
        fem::add_stops(body, settings, times);
    }
    return times;
}

DynamicsPlan plan_dynamics(const Scene& scene, Executor& executor) {
    const SceneDef& def = scene.def();
    DynamicsPlan plan;
    plan.settings = {def.fem.integrator, def.fem.damping, def.time.step.value_or(HUGE_VAL), def.gravity};
    plan.settings.meets_particles = def.contact.enabled && scene.has_particles();
    for (std::size_t c = 0; c < scene.colliders().size() && def.contact.enabled; ++c) {
        const Motion& motion = scene.colliders()[c].motion;
        // In format version 1, the motion began from where the collider is drawn.
        const Placement& start =
            plan.collider_starts.emplace_back(scene.defaults_version() == 1 ? Placement{} : placement_at_start(motion));
        plan.collider_motions.push_back(motion_from(start, motion));
    }
    plan.solids = plan_solids(scene, plan.settings, executor, plan.warnings);
    choose_time_step(scene, plan);
    return plan;
}

} // namespace pl
