#include "fem/jolts.h"

#include "pliant/exec/for_each.cuh"

namespace pl::fem {
namespace {

/// A push may drive a node into something else, so the obstacles are asked again, up to this often.
constexpr int most_rounds = 4;

std::vector<Vec3> mobilities(std::deque<Body>& bodies) {
    std::vector<Vec3> all;
    for (Body& body : bodies) {
        const std::vector<AxisBits> held = body.supports.held_axes();
        const std::vector<double> masses = body.field.at("nodes").download<double>("mass");
        for (Index node = 0; node < body.nodes.count; ++node) {
            all.push_back(along(static_cast<AxisBits>(~held[node]), splat(1 / masses[node])));
        }
    }
    return all;
}

struct Jolt {
    Nodes nodes;
    const Vec3 *force, *mobility;
    double kick, drift;
    Vec3* x;

    PL_HD void operator()(Index node) const {
        const Vec3 f = force[node], m = mobility[node];
        if (f != Vec3{}) {
            nodes.velocity.store(node, nodes.velocity.load(node) + (kick / nodes.mass.load(node)) * f);
            x[node] += (kick * drift) * Vec3{m.x * f.x, m.y * f.y, m.z * f.z};
            nodes.displacement.store(node, x[node]);
        }
    }
};

} // namespace

Jolts::Jolts(std::deque<Body>& bodies, solve::Obstacles& obstacles)
    : bodies_(&bodies), obstacles_(&obstacles), mobility_(bodies.front().scratch->executor(), mobilities(bodies)),
      x_(mobility_.executor(), mobility_.size()), force_(mobility_.executor(), mobility_.size()),
      part_(mobility_.executor()) {}

bool Jolts::strike(std::span<Vector* const> x, double time, double kick, double drift) {
    obstacles_->move_to(time, 1);
    bool safe = false;
    for (int round = 0; round < most_rounds && !safe; ++round) {
        for (Index b = 0, first = 0; b < x.size(); first += solve::size_of(*x[b++])) {
            solve::copy_into(x_, first, *x[b]);
        }
        const solve::Encounter encounter = obstacles_->sense(x_, 0);
        obstacles_->pass();
        safe = encounter.is_safe();
        if (!encounter.touching) {
            break;
        }
        obstacles_->find_impacts(mobility_, kick * drift, force_);
        for (Index b = 0, first = 0; b < x.size(); first += solve::size_of(*x[b++])) {
            Body& body = (*bodies_)[b];
            part_.reset(body.nodes.count);
            solve::copy_part(part_, force_, first);
            for_each(part_.executor(), body.nodes.count,
                     Jolt{body.nodes, part_.data(), mobility_.data() + first, kick, drift, x[b]->data()});
            body.supports.absorb(part_, kick);
        }
    }
    obstacles_->accept(kick, 0);
    crossed_steps_ = safe ? 0 : crossed_steps_ + 1;
    return crossed_steps_ < 50;
}

} // namespace pl::fem
