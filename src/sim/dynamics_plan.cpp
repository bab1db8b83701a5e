#include "sim/dynamics_plan.h"

#include "fem/subsystem.h"
#include "material/stress.h"
#include "sim/collider_start.h"

#include <algorithm>

namespace pl {
namespace {

/// With plastic flow or friction, the result depends on the load path.
bool depends_on_path(const Scene& scene) {
    const bool may_touch = scene.def().contact.enabled &&
                           (!scene.colliders().empty() || scene.solids().size() + scene.rigid_bodies().size() > 1);
    const bool rubs =
        scene.def().contact.friction > 0 ||
        std::ranges::any_of(scene.contact_pairs(), [](const ContactPairDef& def) { return def.friction > 0; }) ||
        std::ranges::any_of(scene.colliders(), [](const ColliderDef& def) { return def.friction > 0 || def.stick; });
    const auto depends_on_history = [](const JointDef& def) {
        return def.friction > 0 || (def.drive && def.drive->kind == Drive::Kind::velocity);
    };
    return std::ranges::any_of(scene.solids(), yields) || (may_touch && rubs) ||
           std::ranges::any_of(scene.joints(), depends_on_history);
}

/// A twenty-fifth of each solid's slowest period, or the time for it to turn by two degrees. The estimate of the period
/// is short for a solid alone, but not for one that is only a spring for the bodies that are tied to it.
double natural_step_of_solids(const Scene& scene, const DynamicsPlan& plan) {
    std::vector<double> carried(plan.solids.bodies.size());
    for (const PlannedTie& tie : plan.ties) {
        const auto [method, b] = scene.bodies()[tie.main.index];
        const Mechanisms& mechanisms = plan.rigid.joints.mechanisms;
        const bool is_free = method == BodyPlace::Method::rigid && mechanisms.groups[b] != 0;
        carried[tie.solid] = is_free ? max(carried[tie.solid], plan.rigid.setup.bodies[b].mass) : carried[tie.solid];
    }
    double step = HUGE_VAL;
    for (std::size_t b = 0; b < carried.size(); ++b) {
        const fem::BodySetup& body = plan.solids.bodies[b];
        const double ratio =
            carried[b] > 0 ? carried[b] / (density_of(body.materials.front()) * volume_of(body.mesh)) : 0;
        // The mass may bounce along the solid, which is as stiff that way however slender it is.
        const double slenderness = max(1.0, 0.3 * max_norm(bounds_of(body.mesh).size()) / plan.solids.thicknesses[b]);
        const double period = plan.solids.slowest_periods[b] * max(1.0, 0.6 * sqrt(ratio) / slenderness);
        step = min(step, min(period / 25, 0.035 / length(body.angular_velocity)));
    }
    return step;
}

void choose_time_step(const Scene& scene, DynamicsPlan& plan) {
    const TimeDef& time = scene.def().time;
    dynamics::Settings& settings = plan.settings;
    if (!settings.has_inertia() && depends_on_path(scene)) {
        settings.longest_step = time.step.value_or(time.end / 20);
        settings.max_load_increment = min(1.0 / 20, settings.longest_step / time.end);
    }
    if (settings.has_inertia()) {
        const double step = time.step.value_or(min(
            std::clamp(natural_step_of_solids(scene, plan), time.end / 5000, time.end / 100), plan.rigid.natural_step));
        settings.longest_step = settings.is_explicit() ? min(settings.longest_step, plan.rigid.natural_step) : step;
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
    for (const rigid::BodySetup& body : rigid.setup.bodies) {
        for (const rigid::LoadSetup& load : body.loads) {
            load.curves.add_stops(settings, times);
        }
    }
    for (const constraints::JointSetup& joint : rigid.joints.joints) {
        if (joint.drive) {
            settings.add_stops(joint.drive->value, times);
        }
    }
    return times;
}

DynamicsPlan plan_dynamics(const Scene& scene, Executor& executor) {
    const SceneDef& def = scene.def();
    DynamicsPlan plan;
    plan.settings = {def.fem.integrator, def.fem.damping, def.time.step.value_or(HUGE_VAL), def.gravity};
    if (plan.settings.is_explicit() && scene.solids().empty()) { // Rigid bodies have no stable time step to keep to.
        plan.settings.integrator = Integrator::bdf2;
    }
    plan.settings.inelastic_impacts = !scene.rigid_bodies().empty();
    plan.settings.meets_particles = def.contact.enabled && scene.has_particles();
    for (std::size_t c = 0; c < scene.colliders().size() && def.contact.enabled; ++c) {
        const Motion& motion = scene.colliders()[c].motion;
        // In format version 1, the motion began from where the collider is drawn.
        const Placement& start =
            plan.collider_starts.emplace_back(scene.defaults_version() == 1 ? Placement{} : placement_at_start(motion));
        plan.collider_motions.push_back(motion_from(start, motion));
    }
    require_readable_ties(scene);
    plan.solids = plan_solids(scene, plan.settings, executor, plan.warnings);
    plan.rigid = plan_rigid_bodies(scene, plan.settings);
    plan.ties = plan_ties(scene, plan.solids, plan.rigid);
    plan.settings.solves_system = !plan.rigid.ids.empty() || !plan.ties.empty();
    choose_time_step(scene, plan);
    return plan;
}

} // namespace pl
