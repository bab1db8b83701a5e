#include "fem/contact_impulses.h"

#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

/// An impulse may drive a node into something else, so detection is repeated up to this many times.
constexpr int max_iterations = 4;

std::vector<Vec3> inverse_masses(std::deque<Body>& bodies) {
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
    Vec3* x;

    PL_HD void operator()(Index node) const {
        const Vec3 f = force[node], m = inverse_mass[node];
        if (f != Vec3{}) {
            nodes.velocity.store(node, nodes.velocity.load(node) + (kick / nodes.mass.load(node)) * f);
            x[node] += (kick * drift) * Vec3{m.x * f.x, m.y * f.y, m.z * f.z};
            nodes.displacement.store(node, x[node]);
        }
    }
};

} // namespace

ContactImpulses::ContactImpulses(std::deque<Body>& bodies, solve::Obstacles& obstacles)
    : bodies_(&bodies), obstacles_(&obstacles),
      inverse_mass_(bodies.front().scratch->executor(), inverse_masses(bodies)),
      x_(inverse_mass_.executor(), inverse_mass_.size()), force_(inverse_mass_.executor(), inverse_mass_.size()),
      part_(inverse_mass_.executor()) {}

bool ContactImpulses::apply(std::span<Vector* const> x, double time, double kick, double drift) {
    obstacles_->move_to(time, 1);
    bool safe = false;
    for (int iteration = 0; iteration < max_iterations && !safe; ++iteration) {
        for (Index b = 0, first = 0; b < x.size(); first += solve::size_of(*x[b++])) {
            solve::copy_into(x_, first, *x[b]);
        }
        const solve::ContactStatus status = obstacles_->detect(x_, 0);
        obstacles_->advance_safe_state();
        safe = status.is_safe();
        if (!status.touching) {
            break;
        }
        obstacles_->find_impacts(inverse_mass_, kick * drift, force_);
        for (Index b = 0, first = 0; b < x.size(); first += solve::size_of(*x[b++])) {
            Body& body = (*bodies_)[b];
            part_.reset(body.nodes.count);
            solve::copy_part(part_, force_, first);
            for_each(part_.executor(), body.nodes.count,
                     ApplyImpulse{body.nodes, part_.data(), inverse_mass_.data() + first, kick, drift, x[b]->data()});
            body.supports.cancel_force(part_, kick);
        }
    }
    obstacles_->accept(kick, 0);
    crossed_steps_ = safe ? 0 : crossed_steps_ + 1;
    return crossed_steps_ < 50;
}

} // namespace pl::fem
