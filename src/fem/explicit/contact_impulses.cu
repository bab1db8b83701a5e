#include "fem/explicit/contact_impulses.h"

#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

/// An impulse may drive a node into something else, so detection is repeated up to this many times.
constexpr int max_iterations = 4;

std::vector<Vec3> inverse_masses_of(std::deque<Body>& bodies) {
    std::vector<Vec3> all;
    for (Body& body : bodies) {
        const std::vector<AxisBits> constrained = body.supports.constrained_axes();
        const std::vector<double> masses = body.field.at("nodes").download<double>("mass");
        for (Index node = 0; node < body.nodes.count; ++node) {
            all.push_back(along(static_cast<AxisBits>(~constrained[node]), splat(1 / masses[node])));
        }
    }
    return all;
}

struct ApplyImpulse {
    Nodes nodes;
    const Vec3 *force, *inverse_mass;
    double kick, drift;

    PL_HD void operator()(Index node) const {
        const Vec3 f = force[node], m = inverse_mass[node];
        if (f != Vec3{}) {
            nodes.velocity.store(node, nodes.velocity.load(node) + (kick / nodes.mass.load(node)) * f);
            nodes.displacement.store(node, nodes.displacement.load(node) +
                                               (kick * drift) * Vec3{m.x * f.x, m.y * f.y, m.z * f.z});
        }
    }
};

} // namespace

NodeImpulses::NodeImpulses(Solids& solids)
    : solids_(&solids), inverse_masses_(solids.body(0).scratch->executor(), inverse_masses_of(solids.bodies())) {}

void NodeImpulses::apply(const Vector& forces, double kick, double drift) {
    solids_->for_each_body([&](Index b) {
        Body& body = solids_->body(b);
        const Index first = solids_->first_node(b);
        for_each(forces.executor(), body.nodes.count,
                 ApplyImpulse{body.nodes, forces.data() + first, inverse_masses_.data() + first, kick, drift});
        body.supports.cancel_force(forces.data() + first, kick);
    });
}

ContactImpulses::ContactImpulses(Solids& solids, dynamics::ImpulseTerm& contact)
    : solids_(&solids), contact_(&contact), impulses_(solids), x_(impulses_.inverse_masses().executor(), solids.size()),
      force_(x_.executor(), x_.size()) {}

bool ContactImpulses::apply(std::span<Vector* const> x, double time, double kick, double drift) {
    contact_->begin({{time}});
    bool safe = false;
    for (int iteration = 0; iteration < max_iterations && !safe; ++iteration) {
        solids_->for_each_body([&](Index b) { linalg::copy_into(x_.data() + solids_->first_node(b), *x[b]); });
        const dynamics::ConstraintStatus status = contact_->detect(x_, 0);
        contact_->take_iterate();
        safe = status.is_safe();
        if (!status.touching) {
            break;
        }
        contact_->find_impacts(impulses_.inverse_masses(), kick * drift, force_);
        impulses_.apply(force_, kick, drift);
        solids_->for_each_body([&](Index b) { load_all(solids_->body(b).nodes.displacement, *x[b]); });
    }
    contact_->accept({{time}, kick, {kick}});
    crossed_steps_ = safe ? 0 : crossed_steps_ + 1;
    return crossed_steps_ < 50;
}

} // namespace pl::fem
