// Contact among a scene's solids and colliders, in the scene's terms.
#pragma once

#include "contact/contacts.h"
#include "fem/solver.h"
#include "sim/method.h"
#include "sim/solid_setup.h"

namespace pl {

class SolidContact {
public:
    /// Turns contact on in the solver. All that it is given must outlive it. Throws InputError.
    SolidContact(const Scene& scene, SolidPlan& plan, fem::Solver& solver, Scratch& scratch);

    /// See Method::find_reactions.
    void add_reactions(double elapsed, Reactions& reactions);
    /// Adds to a solid's points what was taken from them to open the gap.
    void remove_gap_offsets(std::size_t solid, std::span<Vec3> points) const;
    /// At each node, from solids, colliders and particles. `points` are where the nodes are now.
    std::vector<double> pressures(std::size_t solid, std::span<const Vec3> points);
    double seconds() const { return contacts_->seconds(); }
    contact::Contacts& contacts() { return *contacts_; }

private:
    const SolidPlan* plan_;
    fem::Solver* solver_;
    std::vector<BodyId> ids_;
    std::vector<std::size_t> starts_{0}; ///< Of each solid's vertices.
    std::vector<Vec3> gap_offsets_;
    std::unique_ptr<contact::Contacts> contacts_;
    std::vector<Vec3> normal_forces_; ///< On all the vertices. They are fetched once for each time.
};

} // namespace pl
