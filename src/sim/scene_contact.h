// Contact among the bodies of the system of dynamics and the colliders, in the scene's terms.
#pragma once

#include "collision/contacts.h"
#include "sim/body_surface.h"
#include "sim/dynamics_plan.h"
#include "sim/method.h"

namespace pl {

class SceneContact {
public:
    /// Throws InputError. See collision::Contacts for `penalty`.
    SceneContact(const Scene& scene, DynamicsPlan& plan, std::span<const BodySurface> surfaces,
                 std::span<dynamics::Subsystem* const> subsystems, bool penalty, Scratch& scratch);

    collision::Contacts& term() const { return *contacts_; }

    /// See Method::find_reactions. `to_force` converts the term's impulses.
    void add_reactions(double to_force, Reactions& reactions);
    /// Those of a surface, which may have been moved at rest to open the gap.
    std::span<const collision::Vertex> vertices(std::size_t surface) const {
        return part_of(contacts_->vertices(), surface);
    }
    /// On each vertex of a surface, in the last time step.
    std::span<const Vec3> normal_forces(std::size_t surface);

private:
    template <class T>
    std::span<const T> part_of(std::span<const T> all, std::size_t surface) const {
        return all.subspan(starts_[surface], starts_[surface + 1] - starts_[surface]);
    }

    std::vector<BodyId> ids_;
    std::vector<std::size_t> starts_{0}; ///< Of each surface's vertices.
    std::unique_ptr<collision::Contacts> contacts_;
    std::vector<Vec3> normal_forces_; ///< On all the vertices. They are fetched once for each time.
};

} // namespace pl
