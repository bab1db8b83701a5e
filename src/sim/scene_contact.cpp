#include "sim/scene_contact.h"

#include "sim/contact_setup.h"

namespace pl {

SceneContact::SceneContact(const Scene& scene, DynamicsPlan& plan, std::span<const BodySurface> surfaces,
                           std::span<dynamics::Subsystem* const> subsystems, bool penalty, Scratch& scratch) {
    const collision::Setup setup = plan_contact(scene, plan, surfaces, scratch);
    for (const BodySurface& surface : surfaces) {
        ids_.push_back(surface.id);
        starts_.push_back(starts_.back() + surface.vertices.size());
    }
    Index points = 0;
    for (const dynamics::Subsystem* subsystem : subsystems) {
        points += subsystem->point_count();
    }
    contacts_ = std::make_unique<collision::Contacts>(setup, points, penalty, scratch);
}

void SceneContact::add_reactions(double to_force, Reactions& reactions) {
    std::map<collision::ImpulseAccumulator::Parts, ForceReading> found;
    for (const auto& [parts, force] : contacts_->accumulator().take_peak_forces()) {
        if (force != Vec3{}) {
            found[parts].peak_force = force;
        }
    }
    for (const auto& [parts, entry] : contacts_->accumulator().take()) {
        ForceReading& own = found[contacts_->accumulator().reported_as(parts)];
        own.force += to_force * entry.linear;
        own.torque += to_force * entry.angular;
    }
    for (const auto& [parts, reaction] : found) {
        if (parts.second < ids_.size()) {
            reactions.add_contact(ids_[parts.first], ids_[parts.second], reaction);
        } else {
            reactions.add_collider(parts.second - ids_.size(), reaction);
        }
    }
    normal_forces_.clear();
}

std::span<const Vec3> SceneContact::normal_forces(std::size_t surface) {
    if (normal_forces_.empty()) {
        normal_forces_ = contacts_->normal_forces();
    }
    return part_of<Vec3>(normal_forces_, surface);
}

} // namespace pl
