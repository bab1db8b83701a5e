#include "sim/solid_contact.h"

#include "sim/contact_setup.h"

namespace pl {

SolidContact::SolidContact(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch)
    : plan_(&plan), solver_(&solver), ids_(ids_of(scene, BodyPlace::Method::fem)) {
    const contact::Setup setup = plan_contact(scene, plan, solver, scratch);
    for (std::size_t b = 0; b < plan.bodies.size(); ++b) {
        for (const Index node : plan.hides[b].nodes) {
            retreats_.push_back(setup.vertices[retreats_.size()].rest - plan.bodies[b].mesh.nodes[node]);
        }
        starts_.push_back(retreats_.size());
    }
    contacts_ = std::make_unique<contact::Contacts>(setup, static_cast<Index>(plan.nodes), !plan.settings.is_explicit(),
                                                    scratch);
    solver.surround(*contacts_);
}

void SolidContact::add_reactions(double elapsed, Reactions& reactions) {
    const double to_force = plan_->settings.has_inertia() ? 1 / elapsed : 1;
    for (const auto& [parts, entry] : contacts_->ledger().take()) {
        if (parts.second < ids_.size()) {
            reactions.add_contact(ids_[parts.first], ids_[parts.second], to_force * entry.linear);
        } else {
            reactions.add_collider(parts.second - ids_.size(), to_force * entry.linear, to_force * entry.angular);
        }
    }
    pushes_.clear();
}

void SolidContact::draw_back(std::size_t solid, std::span<Vec3> points) const {
    const std::vector<Index>& nodes = plan_->hides[solid].nodes;
    for (std::size_t v = 0; v < nodes.size(); ++v) {
        points[nodes[v]] += retreats_[starts_[solid] + v];
    }
}

std::vector<double> SolidContact::pressures(std::size_t solid, std::span<const Vec3> points) {
    if (pushes_.empty()) {
        pushes_ = contacts_->pushes();
    }
    const coupling::Hide& hide = plan_->hides[solid];
    const fem::Body& body = solver_->body(solid);
    const std::vector<Vec3> pelting = body.pelting.download(), normals = hide.normals(points);
    std::vector<Vec3> pushes(hide.nodes.size());
    for (std::size_t v = 0; v < pushes.size(); ++v) {
        pushes[v] = pushes_[starts_[solid] + v];
        pushes[v] +=
            pelting.empty() ? Vec3{} : dot(pelting[body.numbering.nodes[hide.nodes[v]]], normals[v]) * normals[v];
    }
    return hide.pressures(pushes, points, plan_->bodies[solid].mesh.order);
}

} // namespace pl
