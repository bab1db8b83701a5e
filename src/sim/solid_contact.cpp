#include "sim/solid_contact.h"

#include "sim/contact_setup.h"

namespace pl {

SolidContact::SolidContact(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch)
    : plan_(&plan), solver_(&solver), ids_(ids_of(scene, BodyPlace::Method::fem)) {
    const contact::Setup setup = plan_contact(scene, plan, solver, scratch);
    for (std::size_t b = 0; b < plan.bodies.size(); ++b) {
        for (const Index node : plan.surface_meshes[b].nodes) {
            gap_offsets_.push_back(setup.vertices[gap_offsets_.size()].rest - plan.bodies[b].mesh.nodes[node]);
        }
        starts_.push_back(gap_offsets_.size());
    }
    contacts_ = std::make_unique<contact::Contacts>(setup, static_cast<Index>(plan.nodes), !plan.settings.is_explicit(),
                                                    scratch);
    solver.set_obstacles(*contacts_);
    solver.on_sample(
        [&sums = contacts_->accumulator()](double since, double time) { sums.sample_forces(since, time); });
}

void SolidContact::add_reactions(double elapsed, Reactions& reactions) {
    const double to_force = plan_->settings.has_inertia() ? 1 / elapsed : 1;
    std::map<contact::ImpulseAccumulator::Parts, ForceReading> found;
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

void SolidContact::remove_gap_offsets(std::size_t solid, std::span<Vec3> points) const {
    const std::vector<Index>& nodes = plan_->surface_meshes[solid].nodes;
    for (std::size_t v = 0; v < nodes.size(); ++v) {
        points[nodes[v]] += gap_offsets_[starts_[solid] + v];
    }
}

std::vector<double> SolidContact::pressures(std::size_t solid, std::span<const Vec3> points) {
    if (normal_forces_.empty()) {
        normal_forces_ = contacts_->normal_forces();
    }
    const coupling::SurfaceMesh& surface_mesh = plan_->surface_meshes[solid];
    const fem::Body& body = solver_->body(solid);
    const std::vector<Vec3> particle_forces = body.particle_forces.download(), normals = surface_mesh.normals(points);
    std::vector<Vec3> normal_forces(surface_mesh.nodes.size());
    for (std::size_t v = 0; v < normal_forces.size(); ++v) {
        normal_forces[v] = normal_forces_[starts_[solid] + v];
        normal_forces[v] +=
            particle_forces.empty()
                ? Vec3{}
                : dot(particle_forces[body.numbering.nodes[surface_mesh.nodes[v]]], normals[v]) * normals[v];
    }
    return surface_mesh.pressures(normal_forces, points, plan_->bodies[solid].mesh.order);
}

} // namespace pl
