#include "coupling/exchange.h"

#include "material/stress.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::coupling {
namespace {

/// Under load a proxy lags behind its solid, in proportion to the square of the coupling step. The step is chosen to
/// keep the lag at this many cells. The lag is corrected once a step, and at twice this value the corrections shake a
/// heap of sand.
constexpr double wanted_lag = 0.002;
/// In one coupling step, a particle and a solid approach each other by at most this many cells.
constexpr double most_travel = 0.5;
constexpr int coupling_steps_per_restart_point = 16;

/// A proxy that is heavier than its solid is unstable. Some bending modes have less effective mass, so a vertex gets
/// only about half of its tributary mass. In a short step only the vertex's own node responds, and with the consistent
/// mass matrix of quadratic elements, as little as a fifth of its lumped mass may.
void add_links(const fem::BodySetup& setup, const fem::Body& body, const SurfaceMesh& surface_mesh,
               std::vector<NodeLink>& links) {
    const std::vector<double> lumped = lumped_masses(setup), masses = surface_mesh.tributary_masses(setup, lumped);
    const std::vector<detail::Lame> lames = lames_at_rest(setup.materials);
    const std::vector<fem::AxisBits> constrained = body.supports.constrained_axes();
    const bool has_light_nodes = setup.mesh.order == 2 && !body.lumped;
    for (std::size_t v = 0; v < surface_mesh.nodes.size(); ++v) {
        const Material& material = setup.materials[surface_mesh.materials[v]];
        const double density = density_of(material), area = surface_mesh.areas[v];
        const Index node = body.numbering.nodes[surface_mesh.nodes[v]];
        const double typical = 0.1 * density * area * sqrt(area);
        const double least = has_light_nodes ? min(typical, 0.2 * lumped[surface_mesh.nodes[v]]) : typical;
        const double impedance = (has_light_nodes ? 0.35 * sqrt(least / typical) : 0.7) * area *
                                 sqrt(density * lames[surface_mesh.materials[v]].mu);
        links.push_back(constrained[node] == 7 ? NodeLink{node, HUGE_VAL, HUGE_VAL, 0}
                                               : NodeLink{node, least, 0.6 * masses[v], impedance});
    }
}

struct LagAndSpeed {
    double lag = 0, speed = 0;

    PL_HD friend LagAndSpeed operator+(const LagAndSpeed& a, const LagAndSpeed& b) {
        return {max(a.lag, b.lag), max(a.speed, b.speed)};
    }
};

/// One solid's nodes, and the vertices of its proxy surface.
struct LinkedVertices {
    fem::Nodes nodes;
    const NodeLink* links;
    mpm::ProxyVertex* vertices;
};

struct ReadLagAndSpeed : LinkedVertices {
    PL_HD LagAndSpeed operator()(Index v) const {
        return {length(nodes.position(links[v].node) - vertices[v].position),
                length(nodes.velocity.load(links[v].node))};
    }
};

struct SyncVertex : LinkedVertices {
    double coupling_step, cell_size, unit_mass;

    PL_HD void operator()(Index v) const {
        const NodeLink link = links[v];
        mpm::ProxyVertex& vertex = vertices[v];
        vertex.velocity = nodes.velocity.load(link.node) / cell_size;
        vertex.acceleration =
            (nodes.position(link.node) - vertex.position) / (coupling_step * coupling_step * cell_size);
        vertex.inverse_mass = unit_mass / min(link.least_mass + link.impedance * coupling_step, link.most_mass);
        vertex.impulse = {};
    }
};

struct LoadNode : LinkedVertices {
    double to_force;
    Vec3* particle_forces;

    PL_HD void operator()(Index v) const { particle_forces[links[v].node] = to_force * vertices[v].impulse; }
};

} // namespace

Exchange::Exchange(mpm::Solver& particles, fem::Solver& solids, std::span<const fem::BodySetup> bodies,
                   std::span<const SurfaceMesh> surface_meshes, Scratch& scratch)
    : particles_(&particles), solids_(&solids), scratch_(&scratch), links_(scratch.executor()) {
    std::vector<NodeLink> links;
    for (std::size_t b = 0; b < bodies.size(); ++b) {
        fem::Body& body = solids.body(b);
        add_links(bodies[b], body, surface_meshes[b], links);
        starts_.push_back(static_cast<Index>(links.size()));
        body.particle_forces.reset(body.nodes.count);
        body.particle_forces.zero();
    }
    links_.upload(links);
    choose_coupling_step();
}

void Exchange::choose_coupling_step() {
    LagAndSpeed largest;
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        const LinkedVertices linked{solids_->body(b).nodes, links_.data() + starts_[b],
                                    particles_->proxies().view().vertices + starts_[b]};
        largest = reduce(*scratch_, starts_[b + 1] - starts_[b], largest, ReadLagAndSpeed{linked});
    }
    const double lag = largest.lag / particles_->cell_size();
    proxy_speed_ = largest.speed / particles_->cell_size();
    const double step = particles_->step();
    // The step changes slowly: the lag takes several steps to respond, and a sudden change would shake the particles.
    const double factor = std::clamp(sqrt(wanted_lag / (lag + 1e-30)), lag > last_lag_ ? 0.8 : 0.97, 1.05);
    last_lag_ = lag;
    coupling_step_ = min(std::isfinite(coupling_step_) ? factor * coupling_step_ : 16 * step,
                         most_travel / (proxy_speed_ + particles_->speed() + 1e-300));
    // Explicit steps have no numerical damping. A mode whose period is short beside the coupling step would be forced
    // out of phase, and grow.
    const bool undamped = solids_->settings().integrator == Integrator::explicit_steps;
    coupling_step_ = min(max(coupling_step_, step), undamped ? solids_->step() : solids_->settings().longest_step);
    if (!solids_->settings().has_inertia()) { // Such solids may have no time step of their own.
        coupling_step_ = min(coupling_step_, 16 * step);
    }
}

void Exchange::sync_proxies() {
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        const LinkedVertices linked{solids_->body(b).nodes, links_.data() + starts_[b],
                                    particles_->proxies().view().vertices + starts_[b]};
        for_each(links_.executor(), starts_[b + 1] - starts_[b],
                 SyncVertex{linked, coupling_step_, particles_->cell_size(), particles_->unit_mass()});
    }
    particles_->expect_proxy_speed(proxy_speed_);
}

void Exchange::load_solids(double duration) {
    for (std::size_t b = 0; b + 1 < starts_.size(); ++b) {
        fem::Body& body = solids_->body(b);
        const LinkedVertices linked{body.nodes, links_.data() + starts_[b],
                                    particles_->proxies().view().vertices + starts_[b]};
        for_each(links_.executor(), starts_[b + 1] - starts_[b],
                 LoadNode{linked, particles_->unit_mass() * particles_->cell_size() / duration,
                          body.particle_forces.data()});
    }
}

void Exchange::advance_to(double time, FunctionRef<bool()> keep_going) {
    particles_->expect_frame(time);
    bool wanted = true;
    while (particles_->time() < time && wanted) {
        const double start = particles_->time(), count = std::ceil((time - start) / coupling_step_ * (1 - 1e-9));
        sync_proxies();
        // A coupling step is always finished. Cutting it short would make the solids take a needlessly small time step.
        particles_->step_to(count > 1 ? start + (time - start) / count : time, [&] {
            wanted = wanted && keep_going();
            return true;
        });
        load_solids(particles_->time() - start);
        solids_->advance_to(particles_->time(), [] { return true; });
        choose_coupling_step();
        if (++coupling_step_count_ % coupling_steps_per_restart_point == 0 && on_restart_point_ &&
            particles_->time() < time) {
            on_restart_point_();
        }
        wanted = wanted && keep_going();
    }
    particles_->synchronise();
}

void Exchange::serialize(const Archive& archive) {
    archive.record("exchange", [&](Columns& column) {
        column("coupling_steps", coupling_step_count_);
        column("coupling_step", coupling_step_);
        column("lag", last_lag_);
        column("proxy_speed", proxy_speed_);
    });
}

} // namespace pl::coupling
