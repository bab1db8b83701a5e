#include "sim/steering.h"

#include "math/key_times.h"
#include "scene/validate.h"
#include "sim/simulation_state.h"

#include <fmt/core.h>

namespace pl {
namespace {

void require_later(double now, double time) {
    if (!(time > now && time < largest_number)) {
        throw InputError("time", fmt::format("nothing can jump, so give a time later than {}; found {}", now, time));
    }
}

template <class T>
void ramp_to(Keyed<T>& keyed, double now, const T& target, double time) {
    keyed = Keyed<T>::from_keys({{now, keyed.at(now)}, {time, target}});
}

/// `first` is the scene's motion.
void ramp_to(std::map<std::size_t, Motion>& steered, std::size_t part, const Motion& first, double now,
             const Placement& target, double time) {
    require_later(now, time);
    validate(target.translate, "steer.translate");
    validate_finite(target.degrees, "steer.degrees");
    Motion& motion = steered.try_emplace(part, first).first->second;
    ramp_to(motion.translate, now, target.translate, time);
    ramp_to(motion.rotate.degrees, now, target.degrees, time);
}

} // namespace

std::vector<double> Steering::key_times() const {
    std::vector<double> times; // The values of a part are steered together, so they have the same times.
    for (const auto* motions : {&colliders, &supports}) {
        for (const auto& [part, motion] : *motions) {
            add_key_times(motion.translate, times);
        }
    }
    for (const auto& [part, load] : loads) {
        add_key_times(load.traction, times);
    }
    for (const auto& [joint, drive] : drives) {
        add_key_times(drive.value, times);
    }
    for (const auto& [body, thrust] : thrusts) {
        add_key_times(thrust, times);
    }
    return times;
}

void Simulation::steer(ColliderId collider, const Placement& target, double time) {
    state_->require_sound();
    const std::vector<ColliderDef>& all = state_->scene.colliders();
    const std::size_t c = checked(collider, all.size(), "collider");
    ramp_to(state_->steering.colliders, c, all[c].motion, this->time(), target, time);
    state_->follow_steering();
}

void Simulation::steer(SupportId support, const Placement& target, double time) {
    state_->require_sound();
    const std::size_t s = checked(support, state_->scene.supports().size(), "support");
    const SupportDef& def = state_->scene.supports()[s];
    const auto* solids = dynamic_cast<const SolidBodies*>(&state_->kind_of(def.body));
    ramp_to(state_->steering.supports, s, solids != nullptr ? solids->first_motion(support) : def.motion, this->time(),
            target, time);
    state_->follow_steering();
}

void Simulation::steer(LoadId load, const LoadValue& target, double time) {
    state_->require_sound();
    const LoadDef& first = state_->scene.loads()[checked(load, state_->scene.loads().size(), "load")];
    require_later(this->time(), time);
    validate_finite(target.pressure, "steer.pressure");
    validate(target.traction, "steer.traction");
    validate(target.force, "steer.force");
    validate(target.torque, "steer.torque");
    if (const auto* solids = dynamic_cast<const SolidBodies*>(&state_->kind_of(first.body))) {
        solids->require_fit(load, {target.pressure, target.traction, target.force, target.torque});
    }
    fem::LoadCurves& own = state_->steering.loads.try_emplace(load.index, curves_of(first)).first->second;
    ramp_to(own.pressure, this->time(), target.pressure, time);
    ramp_to(own.traction, this->time(), target.traction, time);
    ramp_to(own.force, this->time(), target.force, time);
    ramp_to(own.torque, this->time(), target.torque, time);
    state_->follow_steering();
}

void Simulation::steer(JointId joint, Drive::Kind kind, double target, double time) {
    state_->require_sound();
    const JointDef& def = state_->scene.joints()[checked(joint, state_->scene.joints().size(), "joint")];
    require_later(this->time(), time);
    validate_finite(target, "steer.target");
    if ((def.type != JointType::hinge && def.type != JointType::slider) || (def.mimic && kind != Drive::Kind::force)) {
        throw InputError("steer.joint",
                         "only a hinge or a slider has a drive, and one that mimics another only a force");
    }
    Drive& drive =
        state_->steering.drives.try_emplace(joint.index, def.drive.value_or(Drive{Drive::Kind::force})).first->second;
    if (std::exchange(drive.kind, kind) != kind) {
        drive.value = kind == Drive::Kind::position ? position(joint) : 0;
    }
    ramp_to(drive.value, this->time(), target, time);
    state_->follow_steering();
}

void Simulation::apply_force(BodyId body, const Vec3& force, double time) {
    state_->require_sound();
    checked(body, state_->scene.bodies().size(), "body");
    require_later(this->time(), time);
    validate(force, "apply_force.force");
    const double mass = state_->kind_of(body).mass(body);
    if (!(mass > 0)) {
        throw InputError("apply_force",
                         "the body has no mass to take a force; wait until it has particles, or give it a load");
    }
    ramp_to(state_->steering.thrusts[body.index], this->time(), force / mass, time);
    state_->follow_steering();
}

} // namespace pl
